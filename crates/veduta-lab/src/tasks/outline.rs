//! From a task's pages to its request and its checklists.

use std::collections::HashMap;

use itertools::Itertools;
use veduta_core::text::{Language, capitalised};

use super::words::Words;
use crate::task::{Bytes, Checklists, Dimension, Hop, Item, Kind, Task, Test, Wanted};

#[derive(Default)]
pub struct Outline {
    pub kind: Kind,
    /// The rule that words its request.
    pub rule: &'static str,
    pub pages: Vec<Wanted>,
    pub dag: Vec<Hop>,
    pub domain: String,
    /// For a chart: its file, the columns that it draws, and each page's reading.
    pub source: Option<String>,
    pub columns: Option<String>,
    pub readings: Vec<String>,
    /// What the request calls subjects, where that differs.
    pub aliases: HashMap<String, String>,
    /// The subjects whose pictures an edit may start from.
    pub pictured: Vec<String>,
    /// Each subject's figures in the reports that are to be updated.
    pub outdated: Vec<(String, String)>,
}

impl Outline {
    fn add_fact(&self, lists: &mut Checklists, picture: usize, hop: &Hop) {
        let Hop { subject, label, answer, .. } = hop;
        let is_own =
            |value: &&String| self.dag.iter().any(|own| own.subject == *subject && own.answer == **value);
        let others = self.dag.iter().filter(|own| own.label == *label).map(|own| &own.answer);
        let old = self.outdated.iter().filter(|(own, _)| own == subject).map(|(_, value)| value);
        let rivals = others.chain(old).filter(|value| !is_own(value)).unique().cloned().collect();
        let alias = self.aliases.get(subject).cloned();
        let states = Test::States { subject: subject.clone(), value: answer.clone(), rivals, alias };
        let fact = format!("the {label} of {subject} is {answer}");
        lists.input.push(Item::new(
            format!("The painter is told that {fact}"),
            Dimension::Text,
            picture,
            states,
        ));
        lists.picture.push(Item::new(
            format!("The picture says that {fact}"),
            Dimension::Text,
            picture,
            None,
        ));
    }

    fn add_chart(&self, lists: &mut Checklists, picture: usize, page: &Wanted) {
        let (reading, rows) = (&self.readings[picture], &page.answers[0]);
        let first = rows.iter().take(3).map(|row| row.iter().join(", ")).join("; ");
        let (data, layouts) =
            (format!("{reading}, with rows such as {first}"), page.layouts.iter().join(" or "));
        lists.process.push(Item::new(
            format!("A query gave these data: {data}"),
            Dimension::Text,
            picture,
            Test::Queried,
        ));
        let mut given =
            |text: String, dimension, test| lists.input.push(Item::new(text, dimension, picture, test));
        if page.keys > 0 {
            let labels = rows.iter().map(|row| row[..page.keys].iter().join(" / ")).take(12).join(", ");
            given(format!("Its marks stand for {labels}"), Dimension::Instruction, Test::Labels);
        }
        given(format!("It is given these data and no others: {data}"), Dimension::Text, Test::Rows);
        given(format!("Those data are laid out as {layouts}"), Dimension::Instruction, Test::Layout);
        lists.picture.push(Item::new(
            format!("The picture shows, as {layouts}: {data}"),
            Dimension::Text,
            picture,
            None,
        ));
    }

    fn checklists(&self, inputs: usize) -> Checklists {
        let mut lists = Checklists::default();
        for (picture, page) in self.pages.iter().enumerate() {
            let facts = page.facts.iter().map(|at| &self.dag[*at]);
            facts.clone().for_each(|hop| self.add_fact(&mut lists, picture, hop));
            if !page.answers.is_empty() {
                self.add_chart(&mut lists, picture, page);
            }
            let mut add = |given: Option<(String, Test)>, shown: &str, dimension| {
                lists.input.extend(given.map(|(text, test)| Item::new(text, dimension, picture, test)));
                lists.picture.push(Item::new(shown, dimension, picture, None));
            };
            for subject in facts.map(|hop| &hop.subject).unique().filter(|_| page.has_pictures) {
                let given = (
                    format!("The painter is given a true picture of {subject}"),
                    Test::Refers { subject: subject.clone() },
                );
                add(Some(given), &format!("The picture of {subject} is true to life"), Dimension::Visual);
            }
            if self.kind == Kind::Storyboard && picture > 0 {
                let given = ("The painter is given an earlier panel to match".into(), Test::Matches);
                add(
                    Some(given),
                    "Its character and style are those of the first panel",
                    Dimension::Instruction,
                );
            }
            for at in 0..inputs {
                let given = (format!("The painter is given the user's picture {}", at + 1), Test::Uses(at));
                match at {
                    0 => {
                        add(Some(given), "The rest of the first input is unchanged", Dimension::Preservation)
                    }
                    _ => add(
                        Some(given),
                        &format!("It takes in the user's picture {}", at + 1),
                        Dimension::Instruction,
                    ),
                }
            }
            let given = (
                "What it is given is what was asked for, and its title claims no more than its data show"
                    .into(),
                Test::Sound,
            );
            add(
                Some(given),
                "It has what the request asks for, and no other subject",
                Dimension::Instruction,
            );
            add(None, "It is legible and well composed", Dimension::Quality);
        }
        lists.process.push(Item::new(
            "Each draft was judged before it was delivered",
            Dimension::Quality,
            0,
            Test::Reflected,
        ));
        lists
    }

    pub fn into_task(mut self, inputs: Vec<Bytes>, words: &mut Words) -> Task {
        let (said, lead) = (words.say(self.rule), words.say("lead"));
        for page in &mut self.pages {
            page.is_clustered = words.has_any(&said, "says.clustered");
            page.color.take_if(|_| !words.has_any(&said, "says.colour"));
        }
        // People who ask for a chart seldom write a whole sentence.
        let is_offhand = self.kind == Kind::Chart && words.language == Language::English;
        let said = if is_offhand && words.chance(45) { said } else { capitalised(&said) };
        let said = if is_offhand && words.chance(65) { said.trim_end_matches('.') } else { &said };
        let task = Task {
            kind: self.kind,
            request: [lead.as_str(), said].join(words.language.pick(" ", "")).trim().to_owned(),
            checklists: self.checklists(inputs.len()),
            is_edit: !inputs.is_empty(),
            inputs,
            count: self.pages.len(),
            language: words.language.code().into(),
            domain: self.domain,
            pages: self.pages,
            sources: self.source.into_iter().collect(),
            subjects: self.columns.into_iter().collect(),
            written_by: "template".into(),
            ..Task::default()
        };
        task.with_dag(self.dag)
    }
}
