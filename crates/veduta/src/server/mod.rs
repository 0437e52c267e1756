//! `veduta serve`: the studio, the runs API and OpenAI's Images API.

mod access;
mod api;
mod cast;
mod env;
mod failure;
mod files;
mod guard;
mod history;
mod images;
mod messages;
mod openenv;
mod orders;
mod retries;
mod routes;
mod runs;
mod studio;
mod tables;
mod uploads;
mod view;

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use access::Access;
pub use access::token;
use anyhow::Result;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::{Json, Router};
pub use routes::description;
use tower_http::timeout::RequestBodyTimeoutLayer;

use crate::cli::Serve;
use crate::config::variable;
use crate::launch::{Jobs, Launcher};
use crate::output::terminal;
use crate::wrong;

const MAX_BODY_BYTES: usize = 100 * 1024 * 1024;
/// An upload holds a place in the queue, so one that sends nothing for this long is dropped.
const UPLOAD_PATIENCE: Duration = Duration::from_secs(20);

pub struct Server {
    jobs: Arc<Jobs>,
    access: Access,
    retries: retries::Retries,
    reading: tokio::sync::Semaphore,
    lab: env::Lab,
}

type Shared = axum::extract::State<Arc<Server>>;

fn routes(server: Arc<Server>) -> Router {
    routes::all()
        .router
        .route("/", get(studio::page))
        .route("/studio/{*name}", get(studio::asset))
        .route("/inter.ttf", get(studio::font))
        .route("/openenv/ws", get(openenv::socket))
        .route("/openenv/health", get(openenv::health))
        .route("/openenv/metadata", get(openenv::metadata))
        .route("/openenv/schema", get(openenv::schema))
        .route("/api/openapi.json", get(async || Json(routes::description())))
        .fallback(failure::not_found)
        .method_not_allowed_fallback(failure::wrong_method)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(RequestBodyTimeoutLayer::new(UPLOAD_PATIENCE))
        .layer(axum::middleware::from_fn_with_state(server.clone(), guard::guard))
        .layer(axum::middleware::from_fn(messages::with_codes))
        .with_state(server)
}

async fn stdin_closed() {
    let (closed, told) = tokio::sync::oneshot::channel();
    // A plain thread, since the runtime would wait at its end for a blocking read of its own.
    std::thread::spawn(move || closed.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink())).ok());
    told.await.ok();
}

pub async fn serve(options: Serve) -> Result<ExitCode> {
    if !options.host.is_loopback() && variable("VEDUTA_TOKEN").is_none() {
        return Err(wrong(format!(
            "listening on {} lets others spend your keys, so it needs a token of your own; set VEDUTA_TOKEN to a long random one",
            options.host
        )));
    }
    let launcher = Launcher::open(&options.setup)?;
    let token = token(&launcher.store)?;
    launcher.warnings()?.iter().for_each(|warning| terminal::notice(format!("warning: {warning}")));
    launcher.announce_hosts()?;
    let address = SocketAddr::new(options.host, options.port);
    let listener = tokio::net::TcpListener::bind(address)
        .await
        .map_err(|cause| wrong(format!("cannot listen on {address}: {cause}; choose another --port")))?;
    let lab = env::Lab::new(&launcher, options.collection.as_deref())?;
    let retries = retries::Retries::recall(&launcher.store)?;
    let jobs = Jobs::new(launcher, options.folder, options.at_once);
    jobs.recover().await?;
    let bound = listener.local_addr()?;
    let access = Access::new(token, bound.port());
    terminal::print(format!("http://{bound}"))?;
    terminal::notice("Clients need the token that `veduta token` prints.");
    if !options.no_open && std::io::stdout().is_terminal() {
        let here = if bound.ip().is_unspecified() {
            SocketAddr::from(([127, 0, 0, 1], bound.port()))
        } else {
            bound
        };
        open::that_detached(format!("http://{here}/?token={}", access.issue_pass())).ok();
    }
    let server = Arc::new(Server {
        jobs: jobs.clone(),
        access,
        retries,
        reading: tokio::sync::Semaphore::new(images::READING),
        lab,
    });
    tokio::select! {
        served = axum::serve(listener, routes(server).into_make_service_with_connect_info::<SocketAddr>()) => served?,
        () = stdin_closed(), if options.until_stdin_closes => {}
        () = terminal::asked_to_stop() => terminal::notice("Stopping, once any painting under way has arrived. Ctrl-C again quits at once."),
    }
    tokio::select! {
        () = jobs.wind_down() => {}
        () = terminal::asked_to_stop() => {}
    }
    Ok(ExitCode::SUCCESS)
}
