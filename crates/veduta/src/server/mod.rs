//! `veduta serve`: the studio, the runs API and OpenAI's Images API.

mod env;
mod failure;
mod guard;
mod images;
mod runs;
mod studio;
mod uploads;

use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use tower_http::timeout::RequestBodyTimeoutLayer;

use crate::cli::Serve;
use crate::config::{Setup, variable};
use crate::output::terminal;
use crate::workshop::{Jobs, Workshop, open_store};
use crate::wrong;

const MAX_BODY_BYTES: usize = 100 * 1024 * 1024;
/// An upload holds a place in the queue, so one that sends nothing for this long is dropped.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(20);

pub struct Server {
    jobs: Arc<Jobs>,
    token: Option<String>,
    joins: images::Joins,
    lab: env::Lab,
}

type Shared = axum::extract::State<Arc<Server>>;

fn routes(server: Arc<Server>) -> Router {
    Router::new()
        .route("/", get(studio::page))
        .route("/studio/{name}", get(studio::asset))
        .route("/inter.ttf", get(studio::font))
        .route("/api/config", get(studio::config))
        .route("/api/openapi.json", get(studio::description))
        .route("/api/runs", get(runs::list).post(runs::create))
        .route("/api/runs/{run}", get(runs::show))
        .route("/api/runs/{run}/events", get(runs::events))
        .route("/api/runs/{run}/stop", post(runs::stop))
        .route("/api/runs/{run}/resume", post(runs::resume))
        .route("/api/runs/{run}/files/{name}", get(runs::file))
        .route("/api/blobs/{name}", get(runs::blob))
        .route("/api/cast", get(runs::cast).post(runs::save))
        .route("/api/env/reset", post(env::reset))
        .route("/api/env/step", post(env::step))
        .route("/api/env/score", post(env::score))
        .route("/api/env/score-pictures", post(env::score_pictures))
        .route("/v1/models", get(images::models))
        .route("/v1/images/generations", post(images::generations))
        .route("/v1/images/edits", post(images::edits))
        .route("/v1/models/veduta", get(images::model))
        .fallback(failure::not_found)
        .method_not_allowed_fallback(failure::wrong_method)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(RequestBodyTimeoutLayer::new(UPLOAD_PATIENCE))
        .layer(axum::middleware::from_fn_with_state(server.clone(), guard::guard))
        .with_state(server)
}

async fn stdin_closed() {
    let (closed, told) = tokio::sync::oneshot::channel();
    // A plain thread, since the runtime would wait at its end for a blocking read of its own.
    std::thread::spawn(move || closed.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink())).ok());
    told.await.ok();
}

pub async fn serve(options: Serve) -> Result<ExitCode> {
    let token = variable("VEDUTA_TOKEN");
    if !options.host.is_loopback() && token.is_none() {
        return Err(wrong(format!(
            "listening on {} lets others spend your keys, so it needs a token; set VEDUTA_TOKEN to a long random one",
            options.host
        )));
    }
    if token.as_ref().is_some_and(|token| {
        token.len() < 12 || !token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
    }) {
        return Err(wrong("VEDUTA_TOKEN must be at least 12 letters, digits, hyphens or underscores"));
    }
    let workshop = Workshop::new(open_store()?, Setup::load(&options.setup)?)?;
    workshop.warnings()?.iter().for_each(|warning| terminal::notice(format!("warning: {warning}")));
    workshop.announce_hosts()?;
    let address = SocketAddr::new(options.host, options.port);
    let listener = tokio::net::TcpListener::bind(address)
        .await
        .map_err(|cause| wrong(format!("cannot listen on {address}: {cause}; choose another --port")))?;
    let lab = env::Lab::new(&workshop)?;
    let joins = images::Joins::recall(&workshop.store)?;
    let jobs = Jobs::new(workshop, options.folder, options.at_once);
    jobs.recover().await?;
    let address = format!("http://{}", listener.local_addr()?);
    terminal::print(&address)?;
    if token.is_some() && !options.no_open {
        terminal::notice("Open that address with /?token= and your token after it.");
    } else if !options.no_open && std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        open::that_detached(&address).ok();
    }
    let server = Arc::new(Server { jobs: jobs.clone(), token, joins, lab });
    tokio::select! {
        served = axum::serve(listener, routes(server)) => served?,
        () = stdin_closed(), if options.until_stdin_closes => {}
        () = terminal::asked_to_stop() => terminal::notice("Stopping, once any painting under way has arrived. Ctrl-C again quits at once."),
    }
    tokio::select! {
        () = jobs.wind_down() => {}
        () = terminal::asked_to_stop() => {}
    }
    Ok(ExitCode::SUCCESS)
}
