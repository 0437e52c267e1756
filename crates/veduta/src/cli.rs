//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use veduta_core::action::Theme;
use veduta_core::settings::{Format, Mode, Region, Size};

#[derive(Parser)]
#[command(
    name = "veduta",
    version,
    about = "Makes pictures that are right: looked up, cited, typeset, painted and checked"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a picture, or a set, from a request
    Make {
        request: String,
        #[command(flatten)]
        options: Make,
    },
    /// Change a picture, and only what was asked
    Edit {
        #[arg(value_name = "IMAGE")]
        picture: PathBuf,
        request: String,
        #[command(flatten)]
        part: Part,
        #[command(flatten)]
        options: Make,
    },
    /// Change a finished run by a follow-up request. The earlier version stays
    Revise {
        /// A run's id, the start of one, or "last"
        run: String,
        request: String,
        /// The one picture to change: its slot, or its number
        #[arg(long, value_name = "SLOT")]
        only: Option<String>,
        #[command(flatten)]
        part: Part,
        #[command(flatten)]
        options: Make,
    },
    /// Draw a run's pages again from the files as they are now, with no model, and list what changed
    Refresh {
        run: String,
        /// A folder or file to read in place of the run's own; may be repeated
        #[arg(long = "library", value_name = "PATH")]
        libraries: Vec<PathBuf>,
        /// Read nothing from the web
        #[arg(long)]
        no_web: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Go on with a run that was stopped or cut off, repeating no finished call
    Resume {
        run: String,
        /// Go ahead with a plan that awaits review
        #[arg(long)]
        approve: bool,
        /// Pay again for a painting whose outcome is unknown
        #[arg(long)]
        repaint: bool,
        #[command(flatten)]
        setup: SetupFlags,
        #[command(flatten)]
        output: Output,
    },
    /// Start a run for an outside agent to drive, and print its instructions and tools
    Start {
        request: String,
        /// The finished run to change
        #[arg(long, value_name = "RUN")]
        revises: Option<String>,
        /// The one picture of it to change: its slot, or its number
        #[arg(long, value_name = "SLOT", requires = "revises")]
        only: Option<String>,
        #[command(flatten)]
        options: Make,
    },
    /// Make one tool call in a run from `start`
    Step {
        run: String,
        tool: String,
        /// The arguments, or - to read them from standard input
        #[arg(value_name = "JSON", allow_hyphen_values = true)]
        arguments: String,
    },
    /// Run a SQL query on the library's tables. With none, list the tables and how each was read
    Query {
        /// One SELECT
        sql: Option<String>,
        /// A folder or file of tables; may be repeated [env: VEDUTA_LIBRARY]
        #[arg(long = "library", value_name = "PATH")]
        libraries: Vec<PathBuf>,
        #[arg(long)]
        json: bool,
    },
    /// List runs, newest first
    Runs {
        #[arg(long, default_value_t = 30)]
        limit: u32,
        #[arg(long)]
        json: bool,
    },
    /// Show a run's result. With -o, write its files again
    Show {
        run: String,
        /// Print its events as JSON Lines
        #[arg(long, conflicts_with = "json")]
        events: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Keep characters and styles under a name, for later runs
    #[command(subcommand)]
    Cast(Cast),
    /// Open the studio, and serve the runs API and OpenAI's Images API
    Serve(Serve),
    /// Serve an assistant over the Model Context Protocol, on standard input and output
    Mcp(Mcp),
    #[command(flatten)]
    Lab(crate::commands::lab::options::Command),
    /// Free space. With no option, every run is kept
    Gc {
        /// Remove all runs but the latest N
        #[arg(long, value_name = "N")]
        keep: Option<usize>,
        /// Remove runs older than this
        #[arg(long, value_name = "DAYS")]
        older_than: Option<u16>,
        /// Only say what would go
        #[arg(long)]
        dry_run: bool,
    },
    /// Print the OpenAPI description of `serve`
    Openapi,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Find keys and local servers, and write veduta.toml
    Init {
        /// Replace a veduta.toml that is already here
        #[arg(long)]
        force: bool,
    },
    /// Let a folder's veduta.toml name models, keys and servers, until the file changes
    Trust {
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
        /// Take the trust back
        #[arg(long)]
        revoke: bool,
    },
    /// Print the token that clients of `serve` send as their API key
    Token,
    /// Try each configured model and source, and say what to fix
    Doctor {
        #[command(flatten)]
        setup: SetupFlags,
        /// Also make one painting, which is billed
        #[arg(long)]
        paint: bool,
    },
}

#[derive(Args)]
pub struct Part {
    /// The only part that may change, in pixels of the upright picture
    #[arg(long, value_name = "X,Y,W,H", value_parser = region, conflicts_with = "mask")]
    pub region: Option<Region>,
    /// A picture of the same size: transparent where the picture may change, or else white there
    #[arg(long, value_name = "FILE")]
    pub mask: Option<PathBuf>,
}

#[derive(Args)]
pub struct Serve {
    /// 0 takes any free port
    #[arg(long, default_value_t = 7860, value_name = "N", env = "VEDUTA_PORT")]
    pub port: u16,
    /// Any address but loopback needs VEDUTA_TOKEN
    #[arg(long, default_value = "127.0.0.1", value_name = "ADDRESS")]
    pub host: std::net::IpAddr,
    /// Do not open a browser
    #[arg(long)]
    pub no_open: bool,
    /// Runs at work at one time; three times as many may wait
    #[arg(long, env = "VEDUTA_AT_ONCE", value_name = "N", default_value_t = crate::launch::AT_ONCE, value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub at_once: u16,
    /// Stop when standard input closes, as it does when the program that started this one dies
    #[arg(long)]
    pub until_stdin_closes: bool,
    /// Also write each run's files into a folder inside this one
    #[arg(short = 'o', long = "output", value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// For the environment: a folder in which each file or folder is a library that a task may name
    #[arg(long, value_name = "DIR")]
    pub collection: Option<PathBuf>,
    #[command(flatten)]
    pub setup: SetupFlags,
}

#[derive(Args)]
pub struct Mcp {
    /// A folder whose pictures the assistant may name, besides the libraries; may be repeated
    #[arg(long, value_name = "DIR")]
    pub allow: Vec<PathBuf>,
    /// Where each run's folder of files goes [default: `out` in the store]
    #[arg(short = 'o', long = "output", value_name = "DIR")]
    pub folder: Option<PathBuf>,
    #[command(flatten)]
    pub setup: SetupFlags,
}

#[derive(Subcommand)]
pub enum Cast {
    /// Save pictures under a name. A request that has the name then uses them
    Save {
        name: String,
        #[arg(short, long = "image", value_name = "IMAGE", required_unless_present = "from")]
        images: Vec<PathBuf>,
        /// Take a picture that this run delivered
        #[arg(long, value_name = "RUN")]
        from: Option<String>,
        /// Which of that run's pictures
        #[arg(long, default_value_t = 1, requires = "from")]
        picture: usize,
        /// What must stay the same, in words
        #[arg(long, default_value = "")]
        description: String,
        /// It is a style, not a character
        #[arg(long)]
        style: bool,
        /// Take a name that is in use without asking. What had it is kept under another
        #[arg(long)]
        replace: bool,
    },
    /// List what is saved
    List,
    /// Remove a name. Runs that used it keep its pictures
    Forget { name: String },
}

#[derive(Args, Clone, Default)]
pub struct Make {
    /// A picture to work from; may be repeated
    #[arg(short, long = "image", value_name = "IMAGE")]
    pub images: Vec<PathBuf>,
    /// A product or logo to set from its own pixels, and never paint; may be repeated
    #[arg(long = "lock", value_name = "IMAGE")]
    pub locked: Vec<PathBuf>,
    /// For each --lock in turn, a picture of its size that is white, or transparent, where the thing is
    #[arg(long = "lock-mask", value_name = "FILE", requires = "locked")]
    pub outlines: Vec<PathBuf>,
    /// Pixels, paper such as A4 or Letter-landscape, or 50x70cm; may be repeated [default: as the request says, or 1536x1024]
    #[arg(long = "size", value_name = "WxH", env = "VEDUTA_SIZE")]
    pub sizes: Vec<Size>,
    /// A TOML file of colours, fonts and a logo
    #[arg(long, value_name = "FILE", env = "VEDUTA_BRAND")]
    pub brand: Option<PathBuf>,
    /// How many pictures
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=24))]
    pub count: Option<u8>,
    /// light, dark, paper, bright, newsprint, blueprint, chalk, meadow, dusk or ink
    #[arg(long, env = "VEDUTA_THEME", value_parser = named::<Theme>)]
    pub theme: Option<Theme>,
    /// A saved character or style; may be repeated
    #[arg(long = "with", value_name = "NAME")]
    pub cast: Vec<String>,
    /// Show the plan, facts and prompts, and wait, before the first painting
    #[arg(long)]
    pub review: bool,
    /// assisted, or bare: the policy sees previews and nothing is checked or composited
    #[arg(long, default_value = "assisted", value_parser = named::<Mode>)]
    pub mode: Mode,
    /// For painters that take one [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub setup: SetupFlags,
}

#[derive(Args, Clone, Default)]
pub struct Output {
    /// Where the files go [default: veduta-out/RUN]
    #[arg(short = 'o', long = "output", value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// Files to write besides: any of jpg, pdf, svg and pptx, with commas between
    #[arg(long = "format", value_name = "LIST", value_delimiter = ',')]
    pub formats: Vec<Format>,
    /// Print the manifest
    #[arg(long)]
    pub json: bool,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Sources, models and caps")]
pub struct SetupFlags {
    /// A folder or file of documents and pictures; may be repeated [env: VEDUTA_LIBRARY]
    #[arg(long = "library", value_name = "PATH")]
    pub libraries: Vec<PathBuf>,
    /// Search the web as well as the library
    #[arg(long, conflicts_with = "no_web")]
    pub web: bool,
    /// Connect to nothing but the named models
    #[arg(long)]
    pub no_web: bool,
    /// The model that drives the tools, as provider:model[@URL] [default: builtin] [env: VEDUTA_POLICY]
    #[arg(long, value_name = "SPEC")]
    pub policy: Option<String>,
    /// The model that looks at pictures, or none [env: VEDUTA_VISION]
    #[arg(long, value_name = "SPEC")]
    pub vision: Option<String>,
    /// The image model, or none [env: VEDUTA_PAINTER]
    #[arg(long, value_name = "SPEC")]
    pub painter: Option<String>,
    /// [default: 40]
    #[arg(long, value_name = "N", env = "VEDUTA_MAX_TURNS")]
    pub max_turns: Option<usize>,
    /// [default: 16]
    #[arg(long, value_name = "N", env = "VEDUTA_MAX_PAINTS")]
    pub max_paints: Option<usize>,
    /// For each run [default: 5]
    #[arg(long, value_name = "USD", env = "VEDUTA_MAX_COST", value_parser = dollars)]
    pub max_cost: Option<f64>,
}

pub fn named<T: serde::de::DeserializeOwned>(name: &str) -> Result<T, String> {
    serde_json::from_value(name.to_lowercase().replace("held-out", "held_out").into())
        .map_err(|cause| cause.to_string())
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    text.trim_start_matches('$')
        .parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
        .ok_or("write an amount in US dollars, such as 0.50")
}

fn region(text: &str) -> Result<Region, &'static str> {
    let numbers: Option<Vec<u32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or("write four whole numbers: left, top, width and height, such as 40,60,300,200")
}
