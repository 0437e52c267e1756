use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use veduta_core::action::TOOLS;
use veduta_core::settings::Mode;
use veduta_lab::reward::Kind;
use veduta_lab::sim::Noise;
use veduta_lab::task::Split;
use veduta_lab::tasks::Suite;

use crate::cli::{SetupFlags, named};

#[derive(Subcommand)]
pub enum Command {
    /// Draw verified tasks from the simulator, a library or Wikidata
    Tasks(Tasks),
    /// Play groups of episodes on tasks, and score them. Run again, it goes on where it stopped
    Rollout(Rollout),
    /// Score stored rollouts again, with another judge or reward
    Score(Score),
    /// Turn scored rollouts into training data
    Export(Export),
    /// Compare arms on one suite, and write a report
    Bench(Bench),
}

/// Where tasks are drawn from, if not from --library.
#[derive(Args)]
pub struct Ground {
    /// The simulator's fictional world
    #[arg(long, conflicts_with_all = ["libraries", "starts"])]
    pub sim: bool,
    /// The seed of that world. Tasks that are to be compared must share it, since it fixes the split
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub world: u64,
    /// A Wikidata item to start from; may be repeated
    #[arg(long = "wikidata", value_name = "NAME", requires = "about")]
    pub starts: Vec<String>,
    /// The properties to follow and ask about, such as "shares border with, population, capital"
    #[arg(long, value_name = "WORDS")]
    pub about: Option<String>,
}

#[derive(Args)]
pub struct Tasks {
    #[command(flatten)]
    pub ground: Ground,
    /// A folder in which each file or folder is a library of its own. A fifth of them are held out whole
    #[arg(long, value_name = "DIR", conflicts_with_all = ["sim", "libraries", "starts"])]
    pub collection: Option<PathBuf>,
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub count: usize,
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// mixed, easy, charts, nested, webench or vcr
    #[arg(long, default_value = "mixed", value_parser = named::<Suite>)]
    pub suite: Suite,
    /// Keep only train or held_out
    #[arg(long, value_parser = named::<Split>)]
    pub split: Option<Split>,
    /// A model that words the tasks, or none for templates [default: the policy; in the simulator, none]
    #[arg(long, value_name = "SPEC", conflicts_with = "sim")]
    pub writer: Option<String>,
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub file: PathBuf,
    #[command(flatten)]
    pub setup: SetupFlags,
}

#[derive(Args)]
pub struct Judging {
    /// A model, or exact for the judge that is code [default: exact] [env: VEDUTA_JUDGE]
    #[arg(long, value_name = "SPEC")]
    pub judge: Option<String>,
    /// visioncreator or weagent [default: visioncreator, or weagent where nothing is painted]
    #[arg(long, value_parser = named::<Kind>)]
    pub reward: Option<Kind>,
    /// One for each term of the reward
    #[arg(long, value_delimiter = ',', requires = "reward", value_name = "W,W,…")]
    pub weights: Option<Vec<f64>>,
}

#[derive(Args)]
pub struct Play {
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// bare or assisted
    #[arg(long, default_value = "bare", value_parser = named::<Mode>)]
    pub mode: Mode,
    /// The simulator's error rates, such as "count=0.3,vision=0" or "all=0.5"
    #[arg(long, value_parser = Noise::parse, value_name = "LEVELS")]
    pub noise: Option<Noise>,
    /// Have the simulator draw its pictures
    #[arg(long)]
    pub pixels: bool,
    /// Paint nothing, and judge what the painter would have been given
    #[arg(long)]
    pub placeholder: bool,
    /// Tools that the policy goes without, such as query,compose
    #[arg(long, value_delimiter = ',', value_name = "TOOL,…", value_parser = PossibleValuesParser::new(TOOLS))]
    pub without: Vec<String>,
    /// Give each attempt of a group its own painter seeds, as the papers do
    #[arg(long)]
    pub independent_seeds: bool,
    /// How often --policy expert skips a step of care, from 0 to 1
    #[arg(long, default_value_t = 0.0, value_name = "P", value_parser = up_to::<1>)]
    pub slips: f64,
    /// The policy is a model that was trained in the compact profile
    #[arg(long)]
    pub compact: bool,
    /// Tell the policy only the tables and the request, as for one that has learnt the tools or is to
    #[arg(long, conflicts_with = "compact")]
    pub learnt: bool,
    /// A folder in which each file or folder is a library of its own. A task gets the one of its library's name
    #[arg(long, value_name = "DIR", conflicts_with = "libraries")]
    pub collection: Option<PathBuf>,
    /// Tasks under way at one time
    #[arg(long, default_value_t = 8, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub concurrency: u16,
    #[command(flatten)]
    pub judging: Judging,
    #[command(flatten)]
    pub setup: SetupFlags,
}

#[derive(Args)]
pub struct Rollout {
    /// From `veduta tasks`
    #[arg(value_name = "FILE", required_unless_present = "sim")]
    pub tasks: Option<PathBuf>,
    /// In place of a file: draw this many tasks in the simulator
    #[arg(long, value_name = "N", conflicts_with = "tasks")]
    pub sim: Option<usize>,
    /// Episodes for each task
    #[arg(long, default_value_t = 8, value_name = "G", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub group: u16,
    /// Play only the K-th of every N tasks, from 1
    #[arg(long, value_name = "K/N", value_parser = shard, default_value = "1/1")]
    pub shard: (usize, usize),
    /// Leave out the episodes themselves, which `score` and `export` need
    #[arg(long)]
    pub scores_only: bool,
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub file: PathBuf,
    #[command(flatten)]
    pub play: Play,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(own, all)| Some((own.parse().ok()?, all.parse().ok()?)));
    numbers.filter(|(own, all)| (1..=*all).contains(own)).ok_or("write K/N with K from 1 to N, such as 2/8")
}

#[derive(Args)]
pub struct Score {
    /// From `veduta rollout`
    #[arg(value_name = "FILE")]
    pub rollouts: PathBuf,
    /// Where the rescored rollouts go. Without it, only their summary is printed
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub judging: Judging,
}

#[derive(Args)]
pub struct Export {
    #[arg(value_name = "FILE", required = true)]
    pub rollouts: Vec<PathBuf>,
    /// The score, out of 10, that the quality gates ask for
    #[arg(long, default_value_t = 8.0, value_parser = up_to::<10>)]
    pub threshold: f64,
    /// Write conversations in the compact profile
    #[arg(long)]
    pub compact: bool,
    /// Write the painter's samples and no conversations
    #[arg(long, conflicts_with = "compact")]
    pub only_editor: bool,
    /// Keep the held-out episodes and leave out the others, to evaluate on
    #[arg(long)]
    pub held_out: bool,
    #[arg(short = 'o', long = "output", value_name = "DIR")]
    pub folder: PathBuf,
}

#[derive(Args)]
pub struct Bench {
    /// webench or vcr; or, with --file: knowgen, mind-bench, gedit-bench or geneval
    #[arg(long, default_value = "webench")]
    pub suite: String,
    /// A public benchmark's own file, or the folder of its Hugging Face dataset
    #[arg(long, value_name = "PATH", conflicts_with = "sim")]
    pub file: Option<PathBuf>,
    /// [default: 300, or all of a file]
    #[arg(long, value_name = "N")]
    pub count: Option<usize>,
    /// Of painter, rewrite, search, verify, carrier, reflect, adaptive, fixed-N and best-of-N [default: the first six]
    #[arg(long, value_delimiter = ',', value_name = "ARM,…")]
    pub arms: Vec<String>,
    #[arg(short = 'o', long = "output", value_name = "DIR", default_value = "veduta-out/bench")]
    pub folder: PathBuf,
    #[command(flatten)]
    pub ground: Ground,
    #[command(flatten)]
    pub play: Play,
}

fn up_to<const TOP: u8>(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (0.0..=f64::from(TOP)).contains(number));
    number.ok_or_else(|| format!("give a number from 0 to {TOP}"))
}
