//! What each score means, so that two judges, or one judge on two days, use a scale alike.

#[derive(Clone, Copy)]
pub struct Rubric<'a> {
    /// Its range, in words.
    pub scale: &'a str,
    pub top: f64,
    pub anchors: &'a [&'a str],
}

const fn out_of_ten(anchors: &'static [&'static str]) -> Rubric<'static> {
    Rubric { scale: "from 0 to 10", top: 10.0, anchors }
}

pub const PROCESS: Rubric = out_of_ten(&[
    "10: a step's result shows it, for that very subject and with that very value.",
    "5: the right page or table was looked up, and the result stops short of it.",
    "0: no result shows it. What the agent only wrote itself does not count.",
]);

pub const INPUT: Rubric = out_of_ten(&[
    "10: a prompt or a reference gives it exactly, beside its own subject.",
    "5: it is given in part, or only roughly.",
    "0: it is absent or given to another subject, or the prompt asks for some other picture.",
]);

pub const PICTURE: Rubric = out_of_ten(&[
    "10: met, with every word and figure exact.",
    "7: met, with a flaw that would mislead nobody.",
    "4: attempted, and wrong in part or hard to make out.",
    "0: absent or wrong.",
]);

pub const CHECKPOINT: Rubric = Rubric {
    scale: "0 or 1",
    top: 1.0,
    anchors: &["1: you can see that all of it is true.", "0: any of it is false, or cannot be seen."],
};

pub const PLAN: Rubric = Rubric {
    scale: "0, 1 or 2",
    top: 2.0,
    anchors: &[
        "2: true without exception.",
        "1: true but for one gap or needless step.",
        "0: there is no plan, or it has several such.",
    ],
};

pub const COMPARISON: Rubric = out_of_ten(&[
    "10: the best of them. Only those that are as good share it.",
    "5: it gets some things right that the worst does not, and misses some that the best has.",
    "0: the worst of them, unless all are as good.",
]);
