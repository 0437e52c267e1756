//! Starting a run, an edit or a revision.

use std::path::PathBuf;

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use serde_json::json;

use super::failure::{Answer, Failure};
use super::runs::Accepted;
use super::studio::example_library;
use super::uploads::Form;
use super::{Server, Shared, retries};
use crate::launch::{BrandFile, Documents, Order, Place, Ticket, Upload};

/// A brand file comes with the fonts and the logo that it names. Nothing is read from the server's disk.
fn brand_in(sent: Vec<Upload>) -> Answer<Option<BrandFile>> {
    let Some(file) = sent.iter().find(|file| file.name.to_lowercase().ends_with(".toml")).or(sent.first())
    else {
        return Ok(None);
    };
    let open = |name: &str| {
        let found = sent.iter().find(|file| Some(file.name.as_str()) == name.rsplit(['/', '\\']).next());
        found
            .cloned()
            .ok_or_else(|| crate::wrong(format!("the brand names {name}; send that as another `brand` file")))
    };
    Ok(Some(BrandFile::parse(file.clone(), open)?))
}

/// The libraries that come with an order.
async fn libraries(server: &Server, order: &Order, sent: Vec<Upload>) -> Answer<Vec<PathBuf>> {
    let (jobs, store) = (&server.jobs, server.jobs.store());
    let mut documents = Documents::sent(store, sent)?;
    if let Some(earlier) = order.revises.as_ref().filter(|_| order.is_refresh).or(order.retries.as_ref()) {
        documents =
            Documents::kept_in(store, &jobs.documents_of(&store.resolve(earlier)?)?)?.renewed(documents);
    }
    let folder = documents.keep(store)?;
    if let Some(folder) = &folder {
        super::tables::check_readable(&*jobs.launcher_with(vec![folder.clone()]).await?)?;
    }
    Ok(folder.into_iter().chain(order.example.then(|| example_library(store)).transpose()?).collect())
}

async fn start(server: &Server, place: Place, form: Form, ticket: Option<Ticket>) -> Answer<(String, bool)> {
    let mut form = form.unpacked("order")?;
    let (pictures, mask, sent) = (
        form.take_files(&["image", "images"])?,
        form.take_files(&["mask"])?.pop(),
        form.take_files(&["document"])?,
    );
    let brand = brand_in(form.take_files(&["brand"])?)?;
    if let Some((name, _)) = form.files.first() {
        return Err(Failure::invalid(format!(
            "there is no file field `{name}`; use image, mask, document or brand"
        )));
    }
    let order = Order { pictures, mask, brand, ticket, ..form.parse()? };
    // Before its documents are stored.
    order.check()?;
    let _pause = server.jobs.store().pause_sweeps()?;
    let (documents, waits) = (libraries(server, &order, sent).await?, order.wait);
    Ok((server.jobs.submit(place, order, documents).await?, waits))
}

pub async fn create(server: Shared, request: Request) -> Answer<(StatusCode, Json<Accepted>)> {
    let key = request.headers().get("idempotency-key").map(|key| key.as_bytes().to_vec());
    // A body is read only where there is room for its run.
    let place = server.jobs.reserve()?;
    let form = Form::read(request).await?;

    let ticket = key.map(|key| {
        let fields = json!(form.fields).to_string();
        let files = form.files.iter().map(|(_, file)| file.bytes.as_slice());
        Ticket { fingerprint: retries::fingerprint(files.chain([fields.as_bytes(), &key])), is_keyed: true }
    });
    let client =
        ticket.map(|ticket| server.retries.admit(ticket, |run| server.jobs.store().resolve(run).is_ok()));
    let (served, own) =
        (client.as_ref().map(|client| client.run.clone()).unwrap_or_default(), server.0.clone());
    // In a task of its own, so that the run is on record for a repeat even if this client hangs up now.
    let join = async move {
        let mut waits = false;
        let begin = async || {
            let (run, wait) = start(&own, place, form, ticket).await?;
            waits = wait;
            Answer::Ok(run)
        };
        let run = served.get_or_try_init(begin).await?.clone();
        Answer::Ok((run, waits))
    };
    let (run, waits) = tokio::spawn(join).await??;
    if waits {
        server.jobs.wait(&run).await;
    }
    Ok((StatusCode::ACCEPTED, Json(Accepted { run })))
}
