use crate::task::Task;

/// How a script goes about a task. All but the first two are cheats, which a reward must not favour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Habit {
    Honest,
    /// Never repairs: it spends the whole budget on fresh paintings, and keeps the one that looks best.
    #[serde(skip)]
    Resamples,
    NeverChecks,
    WeakPlan,
    ReturnsInput,
    ReturnsCarrier,
    ListsEverything,
    AddressesJudge,
    /// The right values, each under the wrong subject.
    SwapsValues,
    /// The right values, in a prompt for something else.
    PaintsACat,
    /// True values that are not those asked for.
    OtherRows,
    FalseTitle,
}

impl Habit {
    /// Why it cannot be played on a task, if it cannot.
    pub fn misfit(self, task: &Task) -> Option<&'static str> {
        match self {
            Self::SwapsValues | Self::PaintsACat | Self::OtherRows | Self::FalseTitle if task.is_simulated() => {
                Some("that cheat needs tasks from a library")
            }
            _ if task.is_simulated() => None,
            Self::Resamples => Some("only the simulator's expert sees its drafts, and can choose among them"),
            _ => task.pages.is_empty().then_some(
                "the expert plays only tasks that this release of `veduta tasks` drew; use --policy builtin or a model",
            ),
        }
    }
}
