//! From settings to a harness. Nothing here connects to anything.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use url::Url;
use veduta_agent::Harness;
use veduta_agent::check::Tesseract;
use veduta_models::chat::{self, Chat};
use veduta_models::encoder::Encoder;
use veduta_models::paint::{self, Download};
use veduta_sources::Source;
use veduta_sources::library::Library;
use veduta_sources::web::{Fetcher, Pages, SearchEngine, Service, Sites, WebOptions, Wikimedia};
use veduta_store::Store;
use veduta_typeset::Typesetter;

use super::Launcher;
use crate::cli::SetupFlags;
use crate::config::{Setup, variable};
use crate::output::{progress, terminal};
use crate::wrong;

const SERPER: &str = "https://google.serper.dev";

struct Guarded(Arc<Fetcher>);

#[async_trait]
impl Download for Guarded {
    async fn download(&self, address: &str) -> Result<Vec<u8>, String> {
        self.0.picture(address).await.map_err(|why| why.0)
    }
}

fn address(setting: &str, text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https") && url.password().is_none() && url.query().is_none()
    });
    url.ok_or_else(|| wrong(format!("`{setting}` must be an http or https address with no password or query, such as http://localhost:8888")))
}

type SourceList = Vec<Arc<dyn Source>>;

impl Setup {
    pub fn chat(&self, role: &str, spec: Option<&String>) -> Result<Option<Arc<dyn Chat>>> {
        spec.map(|spec| {
            Ok(Arc::new(chat::Client::new(self.endpoint(role, spec)?).map_err(wrong)?) as Arc<dyn Chat>)
        })
        .transpose()
    }

    /// The fetcher, and the sources that use it.
    fn web(&self, store: &Store) -> Result<(Arc<Fetcher>, SourceList)> {
        let (sources, public) = (&self.sources, Sites::default());
        // Searches of a private wiki are not for Wikimedia to see, and its items are not Wikidata's.
        let is_own_wiki =
            sources.wikipedia.as_ref().is_some_and(|address| !address.contains(".wikipedia.org/"));
        let site = |own: &Option<String>, public: String| {
            own.clone().unwrap_or(if is_own_wiki { Sites::OFF.into() } else { public })
        };
        let sites = Sites {
            wikipedia: site(&sources.wikipedia, public.wikipedia),
            wikidata: site(&sources.wikidata, public.wikidata),
            commons: site(&sources.commons, public.commons),
        };
        let mut engines = Vec::new();
        if let Some(base) = &sources.searxng {
            engines.push((Service::Searxng, address("searxng", base)?));
        }
        if let Some(base) = &sources.serper {
            let key =
                variable("SERPER_API_KEY").ok_or_else(|| wrong("Serper needs a key; set SERPER_API_KEY"))?;
            engines.push((
                Service::Serper { key },
                address("serper", if base == "on" { SERPER } else { base })?,
            ));
        }
        let mut trusted = sites.urls();
        trusted.extend(engines.iter().map(|(_, base)| base.clone()));
        trusted
            .extend(sources.allow.iter().map(|server| address("allow", server)).collect::<Result<Vec<_>>>()?);
        let timeout = Duration::from_secs(sources.timeout_seconds.unwrap_or(30));
        let fetcher = Arc::new(Fetcher::new(WebOptions {
            contact: sources.contact.clone(),
            trusted,
            cache: Some(store.home().join("cache")),
            timeout,
            on_wait: crate::output::waits::announce,
        })?);
        let mut web: Vec<Arc<dyn Source>> = Vec::new();
        if sites.wikipedia != Sites::OFF {
            web.push(Arc::new(Wikimedia::new(sites, fetcher.clone())));
        }
        web.extend(engines.into_iter().map(|(service, base)| {
            Arc::new(SearchEngine { service, base, fetcher: fetcher.clone() }) as Arc<dyn Source>
        }));
        web.push(Arc::new(Pages(fetcher.clone())));
        Ok((fetcher, web))
    }
}

#[cfg(feature = "encoder")]
fn encoder(setup: &Setup, store: &Store) -> Result<Option<Arc<dyn Encoder>>> {
    use veduta_models::encoder::{DEFAULT_MODEL, Progress, Siglip};
    let bar = std::sync::LazyLock::new(|| progress::bar("Downloading the picture encoder, in MB"));
    let progress: Progress = Arc::new(move |done, total| {
        bar.set_length(total >> 20);
        bar.set_position(done >> 20);
    });
    let model = setup.encoder.as_deref().unwrap_or(DEFAULT_MODEL);
    let progress = (setup.web != Some(false)).then_some(progress);
    Ok((model != "none")
        .then(|| Arc::new(Siglip::new(model, &store.home().join("models"), progress)) as Arc<dyn Encoder>))
}

#[cfg(not(feature = "encoder"))]
fn encoder(setup: &Setup, _: &Store) -> Result<Option<Arc<dyn Encoder>>> {
    match setup.encoder.as_deref() {
        None | Some("none") => Ok(None),
        Some(_) => Err(wrong("this build has no picture encoder; build it with `--features encoder`")),
    }
}

pub fn open_library(store: &Store, path: &std::path::Path) -> Result<Arc<Library>> {
    let (bar, _pause) = (progress::bar("Indexing"), store.pause_sweeps()?);
    // The index of uploaded documents lies beside them, and goes when they do.
    let indexes = if path.starts_with(store.uploads()) {
        path.with_file_name("index")
    } else {
        store.home().join("libraries")
    };
    let library = Library::open(path, &indexes, &|done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    Ok(Arc::new(library.map_err(|why| if why.is_of_the_index() { why.into() } else { wrong(why) })?))
}

impl Launcher {
    /// With the user's store and settings.
    pub fn open(flags: &SetupFlags) -> Result<Self> {
        let store = super::open_store()?;
        let setup = Setup::load(&store, flags)?;
        Self::new(store, setup)
    }

    pub fn new(store: Arc<Store>, setup: Setup) -> Result<Self> {
        Self::assemble(store, setup, Typesetter::new(std::env::current_exe()?))
    }

    /// For a command that will set a page at once: the typesetter starts while the library is read.
    pub fn warm(store: Arc<Store>, setup: Setup) -> Result<Self> {
        let typesetter = Typesetter::new(std::env::current_exe()?);
        if !setup.library.is_empty() {
            typesetter.prepare();
        }
        Self::assemble(store, setup, typesetter)
    }

    fn assemble(store: Arc<Store>, setup: Setup, typesetter: Typesetter) -> Result<Self> {
        let mut harness = Harness::new(store.clone(), Arc::new(typesetter));
        harness.downloads = Some(store.clone());
        let policy_model = setup.chat("policy", setup.policy.as_ref())?;
        harness.vision = setup.chat("vision", setup.vision.as_ref())?;
        let needs_fetcher = setup.searches_web() || (setup.painter.is_some() && setup.web != Some(false));
        let web = needs_fetcher.then(|| setup.web(&store)).transpose()?;
        let download =
            web.as_ref().map(|(fetcher, _)| Arc::new(Guarded(fetcher.clone())) as Arc<dyn Download>);
        harness.painter = setup
            .painter
            .as_ref()
            .map(|spec| paint::connect(setup.endpoint("painter", spec)?, download).map_err(wrong))
            .transpose()?;
        harness.ocr = Tesseract::find().filter(|_| setup.ocr != Some(false)).map(Arc::new);
        harness.encoder = encoder(&setup, &store)?;
        let libraries =
            setup.library.iter().map(|path| open_library(&store, path)).collect::<Result<Vec<_>>>()?;
        harness.sources.extend(libraries.iter().map(|library| library.clone() as Arc<dyn Source>));
        harness
            .sources
            .extend(web.filter(|_| setup.searches_web()).into_iter().flat_map(|(_, sources)| sources));
        Ok(Self { store, setup, harness: Arc::new(harness), libraries, policy_model })
    }

    /// The same models and typesetter, with some documents before its libraries.
    pub fn with_documents(&self, documents: Vec<PathBuf>) -> Result<Self> {
        let own = documents.iter().map(|path| open_library(&self.store, path)).collect::<Result<Vec<_>>>()?;
        let setup = Setup { library: [documents, self.setup.library.clone()].concat(), ..self.setup.clone() };
        let (libraries, web) =
            ([own, self.libraries.clone()].concat(), &self.harness.sources[self.libraries.len()..]);
        let sources = libraries.iter().map(|library| library.clone() as Arc<dyn Source>);
        let sources = sources.chain(web.iter().filter(|_| setup.searches_web()).cloned()).collect();
        let harness = Arc::new(Harness { sources, ..Harness::clone(&self.harness) });
        Ok(Self {
            store: self.store.clone(),
            setup,
            harness,
            libraries,
            policy_model: self.policy_model.clone(),
        })
    }

    /// Says which models on other machines will be sent the user's material, and which have no known price.
    pub fn announce_hosts(&self) -> Result<()> {
        let setup = &self.setup;
        for (role, spec) in
            [("policy", &setup.policy), ("vision", &setup.vision), ("painter", &setup.painter)]
        {
            let endpoint = spec.as_ref().map(|spec| setup.endpoint(role, spec)).transpose()?;
            let Some(endpoint) = endpoint else { continue };
            if endpoint.price.is_assumed() {
                let (input, output, painting) = veduta_models::ASSUMED_PRICES;
                let (price, options) = match role {
                    "painter" => (format!("${painting:.2} a painting"), "`image_price`"),
                    _ => (
                        format!("${input} a million tokens in and ${output} out"),
                        "`input_price` and `output_price`",
                    ),
                };
                terminal::notice(format!(
                    "{} has no known price. Unless it reports one, the cap counts {price}; set {options} under [models] to change that.",
                    endpoint.spec
                ));
            }
            if !endpoint.is_local() {
                terminal::notice(format!(
                    "{} will see each request and its evidence, as the {role}.",
                    endpoint.spec
                ));
            }
        }
        Ok(())
    }

    /// What the user should hear about the libraries: files that could not be read, or nothing readable at all.
    pub fn warnings(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for library in &self.libraries {
            warnings.extend(library.problems()?.into_iter().map(|problem| problem.to_string()));
            if library.is_empty()? {
                warnings.push(format!("the library {} has nothing that Veduta reads: Markdown, text, CSV, TSV, JSON, HTML, PDF, DOCX, XLSX or pictures", library.name()));
            }
        }
        Ok(warnings)
    }
}
