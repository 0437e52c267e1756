//! Pictures go into a request's body as it is sent. rig would copy, format and escape each one several times.

use std::cell::RefCell;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{Simd, general_purpose};
use bytes::Bytes;

/// Valid base64, and random, so that no text can pass for a picture's place.
static MARK: LazyLock<String> = LazyLock::new(|| (0..24).map(|_| fastrand::alphanumeric()).collect());
static BASE64: LazyLock<Simd> = LazyLock::new(|| Simd::standard(general_purpose::PAD));
const DIGITS: usize = 8;

tokio::task_local! {
    static PICTURES: RefCell<Vec<String>>;
}

/// Runs one call, which may leave pictures to be spliced into its body.
pub async fn scope<T>(call: impl Future<Output = T>) -> T {
    PICTURES.scope(RefCell::default(), call).await
}

/// What stands for a picture's base64 until the body is sent.
pub fn stand_in(picture: &[u8]) -> String {
    PICTURES.with(|pictures| {
        let mut pictures = pictures.borrow_mut();
        pictures.push(BASE64.encode(picture));
        format!("{}{:0DIGITS$}", *MARK, pictures.len() - 1)
    })
}

/// The body with each picture in its place. None if it names one that this call does not have.
pub fn fill(body: Bytes) -> Option<Bytes> {
    let pictures = PICTURES.try_with(RefCell::take).unwrap_or_default();
    let (mut parts, mut from): (Vec<&[u8]>, _) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(&body, MARK.as_bytes()) {
        let digits = at + MARK.len()..at + MARK.len() + DIGITS;
        let number: usize = std::str::from_utf8(body.get(digits.clone())?).ok()?.parse().ok()?;
        parts.extend([body.get(from..at)?, pictures.get(number)?.as_bytes()]);
        from = digits.end;
    }
    parts.push(&body[from..]);
    Some(if from == 0 { body.clone() } else { parts.concat().into() })
}
