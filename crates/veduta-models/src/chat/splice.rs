//! Pictures and schemas go into a request's body as it is sent. rig would copy and format each several times.

use std::cell::RefCell;
use std::convert::Infallible;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{Simd, general_purpose};
use bytes::Bytes;
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Body, RequestBuilder};

/// Valid base64, and random, so that no text can pass for a stand-in.
static MARK: LazyLock<String> = LazyLock::new(|| (0..24).map(|_| fastrand::alphanumeric()).collect());
static BASE64: LazyLock<Simd> = LazyLock::new(|| Simd::standard(general_purpose::PAD));
const DIGITS: usize = 8;
/// A picture is encoded this much at a time. A multiple of three, so that only its last piece is padded.
const PIECE_BYTES: usize = 3 * 32 * 1024;

tokio::task_local! {
    static WAITING: RefCell<Vec<Piece>>;
}

#[derive(Clone)]
pub enum Piece {
    Json(Bytes),
    Picture(Bytes),
}

impl Piece {
    fn length(&self) -> usize {
        match self {
            Self::Json(text) => text.len(),
            Self::Picture(bytes) => bytes.len().div_ceil(3) * 4,
        }
    }

    fn encode(self) -> Bytes {
        match self {
            Self::Json(text) => text,
            Self::Picture(bytes) => BASE64.encode(bytes).into(),
        }
    }
}

/// Runs one call, which may leave pieces to be spliced into its body.
pub async fn scope<T>(call: impl Future<Output = T>) -> T {
    WAITING.scope(RefCell::default(), call).await
}

/// What stands for a piece until the body is sent: within a string for a picture, and as a whole one for JSON.
pub fn stand_in(piece: Piece) -> String {
    WAITING.with(|waiting| {
        let mut waiting = waiting.borrow_mut();
        waiting.push(piece);
        format!("{}{:0DIGITS$}", *MARK, waiting.len() - 1)
    })
}

/// The request with `body`, and each piece in its place. None if it names one that this call does not have.
pub fn with_body(request: RequestBuilder, body: Bytes) -> Option<RequestBuilder> {
    let waiting = WAITING.try_with(RefCell::take).unwrap_or_default();
    let (mut pieces, mut from) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(&body, MARK.as_bytes()) {
        let digits = at + MARK.len()..at + MARK.len() + DIGITS;
        let number: usize = std::str::from_utf8(body.get(digits.clone())?).ok()?.parse().ok()?;
        let piece = waiting.get(number)?;
        let quotes = usize::from(matches!(piece, Piece::Json(_)));
        pieces.push(Piece::Json(body.slice_ref(body.get(from..at - quotes)?)));
        match piece {
            Piece::Json(_) => pieces.push(piece.clone()),
            Piece::Picture(whole) => {
                pieces.extend(whole.chunks(PIECE_BYTES).map(|part| Piece::Picture(whole.slice_ref(part))))
            }
        }
        from = digits.end + quotes;
    }
    if pieces.is_empty() {
        return Some(request.body(body));
    }
    pieces.push(Piece::Json(body.slice(from..)));
    // Not every server takes a body in chunks.
    let length: usize = pieces.iter().map(Piece::length).sum();
    let encoded = pieces.into_iter().map(|piece| Ok::<_, Infallible>(piece.encode()));
    Some(request.header(CONTENT_LENGTH, length).body(Body::wrap_stream(futures::stream::iter(encoded))))
}
