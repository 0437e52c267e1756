//! Tasks from templates over a concept bank.

use veduta_core::lexicon::in_chinese;
use veduta_core::text::Language;
use veduta_core::unique;
use veduta_sources::Source;

use super::Shape;
use super::bank::{Bank, Concept, Fact, Link};
use crate::task::{Bytes, Dimension, Hop, Item, Task, Test};

const MAX_TARGETS: usize = 8;

struct Chain<'a> {
    bank: &'a Bank,
    shape: &'a Shape,
    language: Language,
    dag: Vec<Hop>,
    /// How the request refers to where the chain has got to.
    phrase: String,
    visited: Vec<usize>,
    /// The hops that led there.
    after: Vec<usize>,
}

fn fact_of<'a>(concept: &'a Concept, label: &str) -> Option<&'a Fact> {
    concept.facts.iter().find(|fact| fact.label == label)
}

impl<'a> Chain<'a> {
    fn say(&self, spoken: &str) -> String {
        self.language.pick(None, in_chinese(spoken)).unwrap_or(spoken).to_owned()
    }

    fn add(&mut self, concept: &Concept, label: &str, answer: &str, after: Vec<usize>) -> usize {
        self.dag.push(Hop {
            subject: concept.name.clone(),
            label: label.to_owned(),
            answer: answer.to_owned(),
            source: concept.source.clone(),
            after,
        });
        self.dag.len() - 1
    }

    /// A link from the chain's end that stays inside the split, and the hop that reads it.
    fn link(&mut self, random: &mut fastrand::Rng) -> Option<(&'a Link, Vec<(&'a Concept, usize)>)> {
        let here = &self.bank.0[*self.visited.last()?];
        let stays = |link: &&Link| {
            link.targets.len() <= MAX_TARGETS
                && link.targets.iter().all(|(target, _)| self.bank.0[*target].split == self.shape.split)
        };
        let link = random.choice(here.links.iter().filter(stays).collect::<Vec<_>>())?;
        let mut listed = std::collections::HashSet::new();
        let targets = link.targets.iter().filter(|(target, _)| listed.insert(*target));
        Some((
            link,
            targets
                .map(|(target, written)| {
                    (&self.bank.0[*target], self.add(here, &link.label, written, self.after.clone()))
                })
                .collect(),
        ))
    }

    /// A fact that all of `concepts` have, with the commoner, plainer ones likelier.
    fn shared(concepts: &[&'a Concept], numeric: bool, random: &mut fastrand::Rng) -> Option<Vec<&'a Fact>> {
        let across = |fact: &'a Fact| {
            concepts.iter().map(|concept| fact_of(concept, &fact.label)).collect::<Option<Vec<_>>>()
        };
        let unit = |fact: &Fact| fact.quantity.as_ref().map(|quantity| quantity.unit.clone());
        let usable: Vec<Vec<&Fact>> = concepts
            .first()?
            .facts
            .iter()
            .filter_map(across)
            .filter(|facts| {
                !numeric || facts.iter().all(|fact| unit(fact).is_some() && unit(fact) == unit(facts[0]))
            })
            .collect();
        let everyday: Vec<_> =
            usable.iter().filter(|facts| in_chinese(&facts[0].spoken).is_some()).cloned().collect();
        let pool = if everyday.is_empty() || random.bool() { usable } else { everyday };
        random.choice(pool)
    }

    /// Follows a link to one concept: its only target, or the one that is largest in some figure.
    fn step(&mut self, random: &mut fastrand::Rng) -> Option<()> {
        let (link, targets) = self.link(random)?;
        let (relation, phrase) = (self.say(&link.spoken), self.phrase.clone());
        let next = if let [(only, hop)] = targets[..] {
            (self.after, self.phrase) = (
                vec![hop],
                self.language.pick(format!("the {relation} of {phrase}"), format!("{phrase}的{relation}")),
            );
            only
        } else {
            let facts =
                Self::shared(&targets.iter().map(|(concept, _)| *concept).collect::<Vec<_>>(), true, random)?;
            let size = |fact: &Fact| fact.quantity.as_ref().map_or(f64::MIN, |quantity| quantity.value);
            let largest = facts.iter().map(|fact| size(fact)).fold(f64::MIN, f64::max);
            let [(next, hop)] = targets
                .iter()
                .zip(&facts)
                .filter(|(_, fact)| size(fact) == largest)
                .map(|(target, _)| *target)
                .collect::<Vec<_>>()[..]
            else {
                return None;
            };
            for ((concept, hop), fact) in targets.iter().zip(&facts) {
                self.add(concept, &fact.label, &fact.value, vec![*hop]);
            }
            let measure = self.say(&facts[0].spoken);
            self.phrase = self.language.pick(
                format!("the one with the largest {measure} among the {relation} of {phrase}"),
                format!("{phrase}的{relation}中{measure}最大的那个"),
            );
            self.after = vec![hop];
            next
        };
        let index = self.bank.0.iter().position(|concept| std::ptr::eq(concept, next))?;
        (!self.visited.contains(&index)).then(|| self.visited.push(index))
    }
}

async fn picture_of(source: &dyn Source, concept: &Concept) -> Option<Bytes> {
    let found = source.search_images(&concept.name).await.ok()?.into_iter().next()?;
    let pixels = veduta_imaging::decode(&source.fetch_picture(&found).await.ok()?).ok()?;
    Some(Bytes(veduta_imaging::for_model(&pixels, 768).bytes.into()))
}

pub async fn task(
    bank: &Bank,
    source: &dyn Source,
    shape: &Shape,
    random: &mut fastrand::Rng,
) -> Option<Task> {
    let language = if shape.chinese { Language::Chinese } else { Language::English };
    let attempt = |random: &mut fastrand::Rng| {
        let start = Some(random.usize(..bank.0.len())).filter(|start| bank.0[*start].split == shape.split)?;
        let mut chain = Chain {
            bank,
            shape,
            language,
            dag: Vec::new(),
            phrase: bank.0[start].name.clone(),
            visited: vec![start],
            after: Vec::new(),
        };
        (2..shape.hops).try_for_each(|_| chain.step(random))?;
        // The last link takes in all its targets.
        let ends = if shape.hops > 1 {
            let (link, targets) = chain.link(random)?;
            let (relation, phrase) = (chain.say(&link.spoken), &chain.phrase);
            chain.phrase =
                language.pick(format!("the {relation} of {phrase}"), format!("{phrase}的{relation}"));
            targets.into_iter().map(|(concept, hop)| (concept, vec![hop])).collect()
        } else {
            vec![(&bank.0[start], Vec::new())]
        };
        let facts =
            Chain::shared(&ends.iter().map(|(concept, _)| *concept).collect::<Vec<_>>(), false, random)?;
        for ((concept, after), fact) in ends.iter().zip(&facts) {
            chain.add(concept, &fact.label, &fact.value, after.clone());
        }
        let is_set = shape.count > 1 && shape.hops > 1;
        (!is_set || (2..=4).contains(&ends.len())).then_some((chain, ends, facts, is_set))
    };
    let (chain, ends, facts, is_set) = (0..400).find_map(|_| attempt(random))?;
    let mut inputs = Vec::new();
    for &index in
        chain.visited.iter().take(1).chain(&unique(chain.visited.iter().skip(1).copied())).take(shape.inputs)
    {
        inputs.push(picture_of(source, &bank.0[index]).await?);
    }
    let (subject, attribute, count) =
        (&chain.phrase, chain.say(&facts[0].spoken), if is_set { ends.len() } else { 1 });
    let pictured = ends.iter().all(|(concept, _)| concept.has_picture);
    let with = if pictured { language.pick(", with pictures", "，配图片") } else { "" };
    let request = match (inputs.len(), is_set) {
        (0, false) => language.pick(
            format!("Make a fact sheet of the {attribute} of {subject}{with}"),
            format!("做一张资料卡，列出{subject}的{attribute}{with}"),
        ),
        (0, true) => language.pick(
            format!("Make {count} matching cards, one each, with the {attribute} of {subject}{with}"),
            format!("做{count}张配套卡片，每张一个，列出{subject}的{attribute}{with}"),
        ),
        (given, _) => {
            let others = if given > 1 {
                language.pick(" Add the other pictures as small insets.", "其余图片作为小图放入。")
            } else {
                ""
            };
            language.pick(
                format!("Add a panel to picture 1 with the {attribute} of {subject}.{others} Keep the rest."),
                format!("在第1张图上加一栏，列出{subject}的{attribute}。{others}其余不变。"),
            )
        }
    };
    let mut task = Task {
        request,
        is_edit: !inputs.is_empty(),
        inputs,
        count,
        language: language.code().into(),
        domain: ends[0].0.domain.clone(),
        split: shape.split,
        written_by: "template".into(),
        ..Task::default()
    };
    add_checklists(&mut task, &chain.dag, &ends, &facts, is_set, pictured);
    Some(task.with_dag(chain.dag))
}

/// `facts` has one fact for each of `ends`. In a set, each end has a picture of its own.
fn add_checklists(
    task: &mut Task,
    dag: &[Hop],
    ends: &[(&Concept, Vec<usize>)],
    facts: &[&Fact],
    is_set: bool,
    pictured: bool,
) {
    let lists = &mut task.checklists;
    for (index, ((concept, _), fact)) in ends.iter().zip(facts).enumerate() {
        let (picture, name) = (if is_set { index } else { 0 }, &concept.name);
        let others = dag
            .iter()
            .filter(|hop| hop.label == fact.label && facts.iter().all(|wanted| wanted.value != hop.answer));
        let states = Test::States {
            subject: name.clone(),
            value: fact.value.clone(),
            rivals: others.map(|hop| hop.answer.clone()).collect(),
        };
        lists.input.push(Item::new(
            format!("The painter is told that the {} of {name} is {}", fact.spoken, fact.value),
            Dimension::Text,
            picture,
            states,
        ));
        lists.picture.push(Item::new(
            format!("The picture gives the {} of {name} as {}", fact.spoken, fact.value),
            Dimension::Text,
            picture,
            None,
        ));
        if pictured && !task.is_edit {
            lists.input.push(Item::new(
                format!("The painter is given a true picture of {name}"),
                Dimension::Visual,
                picture,
                Test::Refers { subject: name.clone() },
            ));
            lists.picture.push(Item::new(
                format!("The picture of {name} is true to life"),
                Dimension::Visual,
                picture,
                None,
            ));
        }
    }
    for picture in 0..task.count {
        lists.picture.push(Item::new(
            "It has what the request asks for, and no other subject",
            Dimension::Instruction,
            picture,
            None,
        ));
        lists.picture.push(Item::new("It is legible and well composed", Dimension::Quality, picture, None));
    }
    lists
        .picture
        .extend(task.is_edit.then(|| {
            Item::new("The rest of the first input is unchanged", Dimension::Preservation, 0, None)
        }));
}
