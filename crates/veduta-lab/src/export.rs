//! Scored trajectories, through the quality gates, into training data.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use veduta_agent::{PREVIEW_EDGE, prompts};
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;

use crate::lines::Writer;

use crate::task::Split;
use crate::trajectory::{Recording, Trajectory};
use crate::transcript::Transcript;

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

    /// Writes a picture as PNG or JPEG, at most `edge` pixels a side, and gives its name.
    fn keep(&self, record: &Recording, blob: &str, edge: u32) -> Result<String> {
        let bytes = record.bytes(blob);
        let pixels = veduta_imaging::decode(bytes)
            .with_context(|| format!("the picture {blob} of task {}", record.task.id))?;
        let (bytes, extension) = if pixels.width().max(pixels.height()) > edge {
            let preview = veduta_imaging::for_model(&pixels, edge);
            (preview.bytes.into(), preview.format.extension())
        } else if bytes.starts_with(b"\x89PNG") {
            (bytes.to_vec(), "png")
        } else if bytes.starts_with(b"\xff\xd8") {
            (bytes.to_vec(), "jpg")
        } else {
            (veduta_imaging::png(&pixels).bytes.into(), "png")
        };
        let name = format!("{}.{extension}", Path::new(blob).file_stem().unwrap_or_default().display());
        std::fs::write(self.folder.join(&name), bytes)
            .with_context(|| format!("cannot write into {}", self.folder.display()))?;
        Ok(name)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Conversations {
    Full,
    Compact,
    None,
}

pub struct Exporter {
    root: PathBuf,
    /// From 0 to 1: what process and input must reach for SFT, and the picture for editor SFT.
    threshold: f64,
    conversations: Conversations,
    split: Split,
    sft: Set,
    rpco: Set,
    editors: [Set; 2],
    rl_tasks: Writer,
    /// The tasks by whose checklists a painter's own attempts at the editor samples are judged.
    editor_tasks: Writer,
    /// Editor samples for SFT and for RL, by their number of references, until they can be balanced.
    samples: [BTreeMap<usize, Vec<Value>>; 2],
    sent_to_rl: HashSet<String>,
    sent_to_editors: HashSet<String>,
    of_other_split: usize,
    invalid: usize,
}

impl Exporter {
    pub fn new(root: &Path, threshold: f64, conversations: Conversations, split: Split) -> Result<Self> {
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
            editor_tasks: Writer::create(&root.join("editor_tasks.jsonl"))?,
            root: root.to_owned(),
            threshold,
            conversations,
            split,
            samples: Default::default(),
            sent_to_rl: HashSet::new(),
            sent_to_editors: HashSet::new(),
            of_other_split: 0,
            invalid: 0,
        })
    }

    fn row(&self, set: &Set, record: &Recording, episode: &Episode) -> Result<Value> {
        let mut row = json!({ "task": record.task.id, "simulated": record.task.is_simulated(), "pictures_asked": record.task.count });
        let compact = self.conversations == Conversations::Compact;
        let (messages, pictures) = Transcript { episode, compact }.whole().context(
            "--compact needs trajectories that were played in the compact profile, as the expert's are",
        )?;
        row["messages"] = messages.into();
        if episode.is_learnt() && !compact {
            row["learnt"] = true.into();
        } else if !compact {
            let tools = prompts::tools(episode);
            let tools = tools.iter().map(|tool| json!({ "type": "function", "function": tool }));
            row["tools"] = Value::from_iter(tools).to_string().into();
        }
        if !pictures.is_empty() {
            row["file_names"] = pictures
                .iter()
                .map(|image| set.keep(record, &episode.evidence.pictures[image.index()].blob, PREVIEW_EDGE))
                .collect::<Result<Vec<_>>>()?
                .into();
        }
        Ok(row)
    }

    /// The trajectory's last painting call that has a reference.
    fn add_editor_sample(&mut self, row: &Trajectory, record: &Recording, episode: &Episode) -> Result<()> {
        let given = |draft: &veduta_core::work::Draft| -> Vec<ImageId> {
            draft
                .job
                .base
                .into_iter()
                .chain(draft.job.references.iter().map(|reference| reference.image))
                .collect()
        };
        let is_drawn = !record.placeholder && !episode.settings.hides_pictures;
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
            .map(|image| set.keep(record, &episode.evidence.pictures[image.index()].blob, u32::MAX))
            .collect::<Result<Vec<_>>>()?;
        let sample = json!({
                   "task": record.task.id,
                   "simulated": row.simulated,
                   "instruction": draft.prompt,
                   "references_file_names": references,
                   "target_file_name": set.keep(record, &draft.raw, u32::MAX)?,
                   "picture": position.or(episode.plan.iter().position(|slot| slot.id == draft.job.slot)),
        "first": crate::judge::delivered(episode).first().and_then(|first| given(draft).iter().position(|image| image == first)),
        });
        if self.sent_to_editors.insert(record.task.id.clone()) {
            self.editor_tasks.write([&record.task])?;
        }
        self.samples[which].entry(references.len()).or_default().push(sample);
        Ok(())
    }

    pub fn add(&mut self, row: &Trajectory) -> Result<()> {
        let record = row
            .record
            .as_ref()
            .context("these rollouts were written with --scores-only, so they hold nothing to export")?;
        if record.task.split != self.split || row.invalid.is_some() {
            *if row.invalid.is_some() { &mut self.invalid } else { &mut self.of_other_split } += 1;
            return Ok(());
        }
        let (episode, scores) = (record.episode(), &row.scores);
        if self.conversations == Conversations::None {
            return self.add_editor_sample(row, record, &episode);
        }
        let reaches = |score: Option<f64>| score.is_some_and(|score| score >= self.threshold - 1e-9);
        // Right rows under a false title lose little of the mean, and would teach the title.
        let input = scores.input.map(|input| if scores.unsound { 0.0 } else { input });
        if reaches(scores.process) && reaches(input) && scores.format == 1.0 {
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
        let other_split = if self.split == Split::Train { "held_out" } else { "train" };
        let summary = json!({
            "sft": self.sft.rows.count,
            "rl_tasks": self.rl_tasks.count,
            "rpco": self.rpco.rows.count,
            "editor_sft_by_references": balance[0],
            "editor_rl_by_references": balance[1],
            "left_out": { other_split: self.of_other_split, "invalid": self.invalid },
        });
        std::fs::write(self.root.join("summary.json"), format!("{summary:#}\n"))?;
        Ok(summary)
    }
}
