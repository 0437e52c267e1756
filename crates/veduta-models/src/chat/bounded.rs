//! rig's transport, with a limit on the size of an answer. Its own reads a body to its end, however long.

use std::cell::Cell;

use bytes::Bytes;
use rig_core::http_client::{
    Error, HttpClientExt, LazyBody, MultipartForm, Request, Response, Result, StreamingResponse,
};
use rig_reqwest::ReqwestClient;

const MAX_ANSWER_MB: usize = 32;

#[derive(Debug, thiserror::Error)]
#[error("answered with more than {MAX_ANSWER_MB} MB")]
pub struct TooLong;

tokio::task_local! {
    static REPORTED_COST: Cell<Option<f64>>;
}

/// A call's result, with any cost that its answer's headers gave. rig does not pass headers on.
pub async fn with_reported_cost<T>(call: impl Future<Output = T>) -> (T, Option<f64>) {
    REPORTED_COST.scope(Cell::default(), async { (call.await, REPORTED_COST.with(Cell::get)) }).await
}

/// rig puts Gemini's key into the address, which relays and proxies log.
fn with_key_in_header(
    client: &reqwest::Client,
    method: reqwest::Method,
    address: &str,
) -> reqwest::RequestBuilder {
    match address.split_once("?key=") {
        Some((bare, key)) => {
            let key = url::form_urlencoded::parse(key.as_bytes()).next().map(|(key, _)| key.into_owned());
            key.into_iter()
                .fold(client.request(method, bare), |request, key| request.header("x-goog-api-key", key))
        }
        None => client.request(method, address),
    }
}

#[derive(Clone, Debug)]
pub struct Bounded(pub reqwest::Client);

pub async fn answer_to(request: reqwest::RequestBuilder) -> Result<Response<Bytes>> {
    let (mut answer, mut body) = (request.send().await.map_err(Error::instance)?, Vec::new());
    while let Some(chunk) = answer.chunk().await.map_err(Error::instance)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_ANSWER_MB << 20 {
            return Err(Error::instance(TooLong));
        }
    }
    let (status, headers) = (answer.status(), answer.headers().clone());
    if !status.is_success() {
        return Err(Error::non_success_with_details(
            status,
            headers,
            String::from_utf8_lossy(&body).into_owned(),
        ));
    }
    REPORTED_COST.try_with(|cost| cost.set(crate::price::cost_in_headers(&headers))).ok();
    let mut response = Response::new(body.into());
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
}

impl HttpClientExt for Bounded {
    fn send<T: Into<Bytes>, U: From<Bytes> + Send + 'static>(
        &self,
        request: Request<T>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static {
        let (head, body) = request.into_parts();
        let request = with_key_in_header(&self.0, head.method, &head.uri.to_string()).headers(head.headers);
        let request = super::splice::with_body(request, body.into());
        async {
            let request = request.ok_or_else(|| {
                Error::instance(std::io::Error::other("a part of the request was lost before it was sent"))
            })?;
            Ok(answer_to(request).await?.map(|body| Box::pin(async { Ok(body.into()) }) as LazyBody<U>))
        }
    }

    fn send_multipart<U: From<Bytes> + Send + 'static>(
        &self,
        request: Request<MultipartForm>,
    ) -> impl Future<Output = Result<Response<LazyBody<U>>>> + Send + 'static {
        let client = ReqwestClient::from(self.0.clone());
        async move { client.send_multipart(request).await }
    }

    async fn send_streaming<T: Into<Bytes> + Send>(&self, request: Request<T>) -> Result<StreamingResponse> {
        ReqwestClient::from(self.0.clone()).send_streaming(request).await
    }
}
