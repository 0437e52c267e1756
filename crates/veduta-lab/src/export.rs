//! Scored trajectories, through the quality gates, into training data.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use veduta_agent::prompts;
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;

use crate::lines::Writer;
use crate::sim::compact;
use crate::task::Split;
use crate::trajectory::{Record, Trajectory};

const MAX_REFERENCES: usize = 5;

/// Each set is a folder that the `datasets` library loads: `metadata.jsonl`, beside the pictures that it names.
struct Set {
    folder: PathBuf,
    rows: Writer,
}

impl Set {
    fn new(root: &Path, name: &str) -> Result<Self> {
        Ok(Self { rows: Writer::create(&root.join(name).join("metadata.jsonl"))?, folder: root.join(name) })
    }

    fn keep(&self, record: &Record, blob: &str) -> Result<String> {
        let name = Path::new(blob).with_extension(if record.bytes(blob).starts_with(b"\x89PNG") {
            "png"
        } else {
            "jpg"
        });
        let name = name.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let pixels = veduta_imaging::decode(record.bytes(blob))
            .with_context(|| format!("the picture {blob} of task {}", record.task.id))?;
        let bytes = if name.ends_with("png") || record.bytes(blob).starts_with(b"\xff\xd8") {
            record.bytes(blob).to_vec()
        } else {
            veduta_imaging::jpeg(&pixels, 95).bytes
        };
        std::fs::write(self.folder.join(&name), bytes)
            .with_context(|| format!("cannot write into {}", self.folder.display()))?;
        Ok(name)
    }
}

pub struct Exporter {
    root: PathBuf,
    /// From 0 to 1: what process and input must reach for SFT, and the picture for editor SFT.
    threshold: f64,
    compact: bool,
    sft: Set,
    rpco: Set,
    editors: [Set; 2],
    rl_tasks: Writer,
    /// Editor samples for SFT and for RL, by their number of references, until they can be balanced.
    samples: [BTreeMap<usize, Vec<Value>>; 2],
    sent_to_rl: HashSet<String>,
    held_out: usize,
    invalid: usize,
}

fn message(role: &str, text: &str, pictures: usize) -> Value {
    // Every message has every key with one type, since Arrow takes its columns' types from the first rows.
    let parts = (0..pictures)
        .map(|_| json!({ "type": "image", "text": null }))
        .chain([json!({ "type": "text", "text": text })]);
    json!({ "role": role, "content": parts.collect::<Vec<_>>() })
}

/// The messages that the policy saw and wrote, and the pictures among them.
fn conversation(episode: &Episode, with_pictures: bool) -> (Vec<Value>, Vec<ImageId>) {
    let mut pictures = if with_pictures && !episode.assisted() { episode.inputs() } else { Vec::new() };
    let mut messages = vec![
        message("system", &prompts::instructions(episode), 0),
        message("user", &prompts::opening(episode), pictures.len()),
    ];
    for (turn, seen) in episode.turns.iter().filter_map(|turn| Some((turn, turn.observation.as_ref()?))) {
        let mut reply = message("assistant", &turn.played.reasoning, 0);
        reply["tool_calls"] = json!([{ "type": "function", "function": { "name": turn.played.call.tool, "arguments": turn.played.call.arguments.to_string() } }]);
        messages.extend([reply, message("tool", &seen.text, 0)]);
        if with_pictures && !seen.previews.is_empty() {
            messages.push(message("user", &prompts::previews(&seen.previews), seen.previews.len()));
            pictures.extend(&seen.previews);
        }
    }
    (messages, pictures)
}

fn compact_conversation(episode: &Episode) -> Option<Vec<Value>> {
    let mut messages = vec![json!({ "role": "user", "content": compact::opening(episode) })];
    for turn in &episode.turns {
        messages.push(json!({ "role": "assistant", "content": compact::action_of(turn)? }));
        messages.push(json!({ "role": "user", "content": compact::observation(episode, turn) }));
    }
    messages.pop();
    Some(messages)
}

impl Exporter {
    pub fn new(root: &Path, threshold: f64, compact: bool) -> Result<Self> {
        anyhow::ensure!(
            std::fs::read_dir(root).map_or(true, |mut entries| entries.next().is_none()),
            "{} is not empty; give -o a new folder",
            root.display()
        );
        Ok(Self {
            sft: Set::new(root, "sft")?,
            rpco: Set::new(root, "rpco")?,
            editors: [Set::new(root, "editor_sft")?, Set::new(root, "editor_rl")?],
            rl_tasks: Writer::create(&root.join("rl_tasks.jsonl"))?,
            root: root.to_owned(),
            threshold,
            compact,
            samples: Default::default(),
            sent_to_rl: HashSet::new(),
            held_out: 0,
            invalid: 0,
        })
    }

    fn row(&self, set: &Set, record: &Record, episode: &Episode) -> Result<Value> {
        let mut row = json!({ "task": record.task.id, "simulated": record.task.is_simulated(), "pictures_asked": record.task.count });
        if self.compact {
            row["messages"] = compact_conversation(episode).context("--compact needs trajectories that were played in the compact profile, as the expert's are")?.into();
            return Ok(row);
        }
        // The simulator's tokens are not pictures to learn from.
        let (messages, pictures) =
            conversation(episode, episode.settings.size.is_none_or(|size| size.height > 1));
        let tools: Vec<Value> = prompts::tools(episode)
            .into_iter()
            .map(|tool| json!({ "type": "function", "function": tool }))
            .collect();
        (row["messages"], row["tools"]) = (messages.into(), json!(tools).to_string().into());
        if !pictures.is_empty() {
            row["file_names"] = pictures
                .iter()
                .map(|image| set.keep(record, &episode.evidence.pictures[image.index()].blob))
                .collect::<Result<Vec<_>>>()?
                .into();
        }
        Ok(row)
    }

    /// The trajectory's last painting call that has a reference.
    fn add_editor_sample(&mut self, row: &Trajectory, record: &Record, episode: &Episode) -> Result<()> {
        let given = |draft: &veduta_core::work::Draft| -> Vec<ImageId> {
            draft
                .job
                .base
                .into_iter()
                .chain(draft.job.references.iter().map(|reference| reference.image))
                .collect()
        };
        let is_drawn = !record.placeholder && episode.settings.size.is_none_or(|size| size.height > 1);
        let Some(draft) = episode
            .drafts
            .iter()
            .rfind(|draft| is_drawn && (1..=MAX_REFERENCES).contains(&given(draft).len()))
        else {
            return Ok(());
        };
        let position = crate::judge::delivered(episode).iter().position(|image| *image == draft.image);
        // The picture score speaks for this painting only if it was delivered.
        let which =
            usize::from(position.is_none() || row.scores.picture.is_none_or(|score| score < self.threshold));
        let set = &self.editors[which];
        let references = given(draft)
            .into_iter()
            .map(|image| set.keep(record, &episode.evidence.pictures[image.index()].blob))
            .collect::<Result<Vec<_>>>()?;
        let sample = json!({
            "task": record.task.id,
            "simulated": row.simulated,
            "instruction": draft.prompt,
            "references_file_names": references,
            "target_file_name": set.keep(record, &draft.raw)?,
            "picture": position.or(episode.plan.iter().position(|slot| slot.id == draft.job.slot)),
        });
        self.samples[which].entry(references.len()).or_default().push(sample);
        Ok(())
    }

    pub fn add(&mut self, row: &Trajectory) -> Result<()> {
        let record = row
            .record
            .as_ref()
            .context("these rollouts were written with --scores-only, so they hold nothing to export")?;
        if record.task.split == Split::HeldOut || row.invalid.is_some() {
            *if row.invalid.is_some() { &mut self.invalid } else { &mut self.held_out } += 1;
            return Ok(());
        }
        let (episode, scores) = (record.episode(), &row.scores);
        let reaches = |score: Option<f64>| score.is_some_and(|score| score >= self.threshold - 1e-9);
        if reaches(scores.process) && reaches(scores.input) && scores.format == 1.0 {
            let conversation = self.row(&self.sft, record, &episode)?;
            self.sft.rows.write([conversation])?;
        } else if self.sent_to_rl.insert(record.task.id.clone()) {
            self.rl_tasks.write([&record.task])?;
        }
        if scores.plan.is_some_and(|plan| plan > 1.0 - 1e-9) && scores.format == 1.0 && scores.tool == 1.0 {
            let conversation = self.row(&self.rpco, record, &episode)?;
            self.rpco.rows.write([conversation])?;
        }
        self.add_editor_sample(row, record, &episode)
    }

    /// Writes the editor samples, with no number of references outweighing the middle one, and says what was written.
    pub fn finish(mut self) -> Result<Value> {
        let mut balance = Vec::new();
        for (set, samples) in self.editors.iter_mut().zip(&mut self.samples) {
            let mut sizes: Vec<usize> = samples.values().map(Vec::len).collect();
            sizes.sort_unstable();
            let most = sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(0);
            samples.values_mut().for_each(|bucket| bucket.truncate(most));
            set.rows.write(samples.values().flatten())?;
            balance.push(
                samples
                    .iter()
                    .map(|(references, bucket)| (references.to_string(), bucket.len()))
                    .collect::<BTreeMap<_, _>>(),
            );
        }
        let summary = json!({
            "sft": self.sft.rows.count,
            "rl_tasks": self.rl_tasks.count,
            "rpco": self.rpco.rows.count,
            "editor_sft_by_references": balance[0],
            "editor_rl_by_references": balance[1],
            "left_out": { "held_out": self.held_out, "invalid": self.invalid },
        });
        std::fs::write(self.root.join("summary.json"), format!("{summary:#}\n"))?;
        Ok(summary)
    }
}
