//! A simulated request in words, and back: the expert and the compact profile know only these words.

use veduta_core::text::{Language, tokens};

use super::world::{FIGURE, RELATIONS};
use super::{Aspect, Scene};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Wish {
    pub start: String,
    /// Positions in `RELATIONS`, in the order to follow them.
    pub path: Vec<usize>,
    /// Count, hats and style for each picture. None for an edit.
    pub pictures: Vec<Scene>,
    /// In an edit: the hats are to be those of the second input, and the style that of the third.
    pub borrowed: Vec<Aspect>,
}

impl Wish {
    pub fn in_words(&self, language: Language) -> String {
        let subject = self.path.iter().fold(self.start.clone(), |owner, &relation| {
            language.pick(
                format!("the {} of {owner}", RELATIONS[relation].0),
                format!("{owner}的{}", RELATIONS[relation].1),
            )
        });
        let picture = |scene: &Scene| {
            let [count, hat, style] = [Aspect::Count, Aspect::Hat, Aspect::Style]
                .map(|aspect| aspect.word(scene[aspect].unwrap_or(0), language));
            language.pick(
                format!("{count} of it, in {hat} hats, in {style} style"),
                format!("{count}，戴{hat}帽子，{style}风格"),
            )
        };
        let pictures = self.pictures.iter().map(picture).collect::<Vec<_>>().join(language.pick("; ", "；"));
        let borrowing = |aspect: &Aspect| match aspect {
            Aspect::Hat => language.pick(" Take the hats from picture 2.", "帽子照第2张图。"),
            _ => language.pick(" Take the style from picture 3.", "风格照第3张图。"),
        };
        let borrowed: String = self.borrowed.iter().map(borrowing).collect();
        let (label, count) = (language.pick(FIGURE.0, FIGURE.1), self.pictures.len());
        match (count, language) {
            (0, Language::English) => format!(
                "Change picture 1 to show {subject}, labelled with its current {label}.{borrowed} Keep the rest."
            ),
            (0, Language::Chinese) => {
                format!("把第1张图改成{subject}，标上它现在的{label}。{borrowed}其余不变。")
            }
            (1, Language::English) => {
                format!("Draw {subject}, labelled with its current {label}: {pictures}.")
            }
            (1, Language::Chinese) => format!("画{subject}，标上它现在的{label}：{pictures}。"),
            (_, Language::English) => format!(
                "Make a matching set of {count} pictures of {subject}, labelled with its current {label}: {pictures}."
            ),
            (_, Language::Chinese) => {
                format!("画一组{count}张配套的图，主角是{subject}，标上它现在的{label}：{pictures}。")
            }
        }
    }

    pub fn read(request: &str) -> Self {
        let (head, pictures) = request.split_once([':', '：']).unwrap_or((request, ""));
        let words = tokens(head);
        let name = words
            .iter()
            .skip(1)
            .map(|word| &head[word.span.clone()])
            .find(|word| word.starts_with(|c: char| c.is_ascii_uppercase()));
        let mut path: Vec<(usize, usize)> = Vec::new();
        for (relation, (english, chinese)) in RELATIONS.iter().enumerate() {
            // English names the last step first.
            path.extend(
                head.match_indices(english)
                    .map(|(at, _)| head.len() - at)
                    .chain(head.match_indices(chinese).map(|(at, _)| at))
                    .map(|at| (at, relation)),
            );
        }
        path.sort_unstable();
        Self {
            start: name.unwrap_or_default().to_owned(),
            path: path.into_iter().map(|(_, relation)| relation).collect(),
            pictures: pictures.split_terminator([';', '；']).map(Scene::named_in).collect(),
            borrowed: [('2', Aspect::Hat), ('3', Aspect::Style)]
                .into_iter()
                .filter(|(number, _)| pictures.is_empty() && head.contains(*number))
                .map(|(_, aspect)| aspect)
                .collect(),
        }
    }
}
