//! Questions to the vision model, and the probe that it must pass before its answers count.

use serde_json::{Value, json};
use veduta_core::event::Halt;
use veduta_core::ledger::Role;
use veduta_core::text::{clip, tokens};
use veduta_core::work::{Check, Checker};
use veduta_imaging::{Encoded, Format, RgbaImage};
use veduta_models::Error;
use veduta_models::chat::{Reply, Request};
use veduta_typeset::{Document, Job};

use super::Transcription;
use crate::payments::Purpose;
use crate::{Failure, Run, in_background, prompts};

pub const VISION_EDGE: u32 = 1536;
/// Output tokens for a first try, and for a second where reasoning used up the first.
const ROOM: [u64; 2] = [512, 4096];

/// Yes or no, where the answer opens with one or is a JSON object that holds one.
fn verdict(answer: &str) -> Option<bool> {
    let answer = answer.trim().trim_start_matches("```json").trim_matches('`');
    if answer.trim_start().starts_with('{') {
        let object: Value = serde_json::from_str(answer).ok()?;
        let said = ["answer", "verdict", "pass"].iter().find_map(|key| object.get(key))?;
        return said.as_bool().or_else(|| verdict(said.as_str()?));
    }
    let words: Vec<String> = tokens(answer)
        .into_iter()
        .map(|word| word.folded)
        .filter(|word| word.contains(char::is_alphanumeric) && word != "answer")
        .take(3)
        .collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["yes", "or" | "and", "no"]
        | ["yes", "no", ..]
        | ["是", "否", ..]
        | ["不", "确" | "清" | "知", ..] => None,
        ["yes" | "true" | "pass" | "是" | "对", ..] => Some(true),
        ["no" | "false" | "fail" | "否" | "不", ..] => Some(false),
        _ => None,
    }
}

impl Run {
    pub(crate) async fn look(
        &self,
        purpose: &Purpose,
        question: &str,
        images: Vec<Encoded>,
    ) -> Result<Result<Reply, Error>, Failure> {
        let model = self.harness.vision.as_deref().ok_or_else(|| {
            Halt::Infrastructure("this run needs its vision model; resume with --vision".into())
        })?;
        let mut request = Request::question(question, images, ROOM[0]);
        match self.ask(Role::Vision, model, purpose, &request).await? {
            Ok(reply) if reply.cut_off => {
                request.max_tokens = ROOM[1];
                self.ask(Role::Vision, model, &purpose.narrowed(", with more room"), &request).await
            }
            other => Ok(other),
        }
    }

    /// The whole answer, or why there is none. A cap that is reached leaves the draft unchecked, not lost.
    pub(super) async fn answer(
        &self,
        purpose: &Purpose,
        question: &str,
        images: Vec<Encoded>,
    ) -> Result<Result<String, String>, Failure> {
        Ok(match self.look(purpose, question, images).await {
            Ok(Ok(reply)) if reply.cut_off => Err("the vision model's answer was cut off".into()),
            Ok(Ok(reply)) => Ok(reply.text),
            Ok(Err(error)) => Err(error.to_string()),
            Err(Failure::Halt(Halt::CostCap(cap))) => {
                Err(format!("checking it would pass the cost cap of ${cap}"))
            }
            Err(Failure::Halt(halt)) => Err(halt.to_string()),
            Err(other) => return Err(other),
        })
    }

    async fn claim(
        &self,
        purpose: &Purpose,
        claim: &str,
        images: &[Encoded],
        roles: &[String],
    ) -> Result<Result<(bool, String), String>, Failure> {
        let question = prompts::render("claim", json!({ "claim": claim, "references": roles }));
        let answer = self.answer(&purpose.narrowed(format!(": {claim}")), &question, images.to_vec()).await?;
        Ok(answer.and_then(|answer| {
            let unreadable =
                || format!("the vision model answered neither yes nor no: \"{}\"", clip(&answer, 80));
            Ok((verdict(&answer).ok_or_else(unreadable)?, clip(&answer, 240)))
        }))
    }

    /// Why the vision model's word does not count, if it does not. It is shown a random number, and asked about that and another.
    pub async fn distrust_of_vision(&self) -> Result<Option<&str>, Failure> {
        let probe = async {
            if self.harness.vision.is_none() {
                return Ok::<_, Failure>(None);
            }
            let mut random = fastrand::Rng::with_seed(self.episode.settings.seed);
            let shown = random.u32(10..100);
            let other = (shown / 10 + random.u32(1..8)) % 9 * 10 + 10 + (shown + random.u32(1..10)) % 10;
            let markup = format!(
                "#set page(fill: white)\n#align(center + horizon, text(200pt, weight: 700)[{shown}])"
            );
            let job = Job::new(Document::Code(markup), veduta_core::settings::Size::new(512, 512));
            let picture = [Encoded {
                bytes: self.harness.typesetter.set(job).await?.png.into(),
                format: Format::Png,
                width: 512,
                height: 512,
            }];
            let [truth, lie] = [shown, other].map(|number| format!("The picture shows the number {number}."));
            let purpose = Purpose::of_run("probe");
            let (truth, lie) = tokio::join!(
                self.claim(&purpose, &truth, &picture, &[]),
                self.claim(&purpose, &lie, &picture, &[])
            );
            Ok(match (truth?, lie?) {
                (Err(why), _) | (_, Err(why)) => Some(why),
                (Ok((true, _)), Ok((false, _))) => None,
                _ => Some("the vision model could not tell a true claim from a false one about a test picture, so its word does not count".into()),
            })
        };
        Ok(self.distrust.get_or_try_init(|| probe).await?.as_deref())
    }

    /// The vision model's verdict on a claim about the last of `images`. The others have the given roles.
    pub async fn judge(
        &self,
        occasion: &str,
        claim: &str,
        images: &[Encoded],
        roles: &[String],
    ) -> Result<Check, Failure> {
        if let Some(why) = self.distrust_of_vision().await? {
            return Ok(Check::unchecked(Some(Checker::Vision), claim, why));
        }
        let purpose = Purpose::of_turn(occasion);
        Ok(match self.claim(&purpose, claim, images, roles).await? {
            // Asked for the verdict and its reason at once, a small model says no to everything.
            Ok((false, answer))
                if answer.trim_matches(|c: char| !c.is_alphanumeric()).chars().count() < 3 =>
            {
                let question = prompts::render("fault", json!({ "claim": claim }));
                let reason = self
                    .answer(&purpose.narrowed(format!(", why not: {claim}")), &question, images.to_vec())
                    .await?;
                Check::by(Checker::Vision, claim, Some(reason.map_or(answer, |reason| clip(&reason, 240))))
            }
            Ok((holds, answer)) => Check::by(Checker::Vision, claim, (!holds).then_some(answer)),
            Err(why) => Check::unchecked(Some(Checker::Vision), claim, why),
        })
    }

    /// A picture's text, by Tesseract or else by the vision model. The inner error is the check to record instead.
    pub async fn read_text(
        &self,
        occasion: &str,
        pixels: &std::sync::Arc<RgbaImage>,
        chinese: bool,
    ) -> Result<Result<Transcription, Check>, Failure> {
        let pixels = pixels.clone();
        if let Some(ocr) = &self.harness.ocr
            && ocr.reads(chinese).await
        {
            let picture = in_background(move || {
                veduta_imaging::png(&veduta_imaging::flatten(
                    &veduta_imaging::shrink(&pixels, 3000),
                    [255; 3],
                ))
            })
            .await;
            return Ok(ocr
                .read(&picture.bytes, chinese)
                .await
                .map_err(|why| Check::unchecked(Some(Checker::Ocr), "", why)));
        }
        if self.harness.vision.is_none() {
            return Ok(Err(Check::unchecked(
                None,
                "",
                "nothing here reads text; install Tesseract, or set --vision",
            )));
        }
        let answer = match self.distrust_of_vision().await? {
            Some(why) => Err(why.to_owned()),
            None => {
                let picture = in_background(move || veduta_imaging::for_model(&pixels, VISION_EDGE)).await;
                self.answer(
                    &Purpose::of_turn(format!("read {occasion}")),
                    &prompts::render("transcribe", json!({})),
                    vec![picture],
                )
                .await?
            }
        };
        Ok(answer
            .map(|text| Transcription::of_transcript(&text))
            .map_err(|why| Check::unchecked(Some(Checker::Vision), "", why)))
    }
}
