//! The parts of requests and responses that every route shares.

use std::convert::Infallible;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::StatusCode;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;
use serde::Serialize;
use serde::de::DeserializeOwned;

const MOST_BODY_BYTES: usize = 16 * 1024;
const BODY_PATIENCE: Duration = Duration::from_secs(10);
const POLICY: &str = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
/// Whatever a stored file holds, it runs no script and fetches nothing.
const STORED_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; frame-ancestors 'self'";

pub const HTML: &str = "text/html; charset=utf-8";
pub const JSON: &str = "application/json";
pub const TEXT: &str = "text/plain; charset=utf-8";

pub type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

/// A status, and a sentence for the operator.
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn bad(reason: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, reason.to_string())
    }

    pub fn conflict(reason: &str) -> Self {
        Self(StatusCode::CONFLICT, reason.to_owned())
    }

    pub fn not_found() -> Self {
        Self(StatusCode::NOT_FOUND, "there is nothing at this address".to_owned())
    }

    pub fn into_response(self) -> Response {
        let mut response = whole(TEXT, self.1);
        *response.status_mut() = self.0;
        response
    }
}

pub fn streamed(
    kind: &'static str,
    body: impl Body<Data = Bytes, Error = Infallible> + Send + Sync + 'static,
) -> Response {
    let mut response = Response::new(body.boxed());
    for (name, value) in [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

pub fn whole(kind: &'static str, body: impl Into<Bytes>) -> Response {
    streamed(kind, Full::new(body.into()))
}

pub fn json(value: &impl Serialize) -> Response {
    whole(JSON, serde_json::to_vec(value).unwrap_or_default())
}

/// The same response, for what the page shows in its frame.
pub fn stored(mut response: Response) -> Response {
    response
        .headers_mut()
        .insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(STORED_POLICY));
    response
}

pub fn query(request: &Parts, key: &str) -> Option<String> {
    let mut pairs = form_urlencoded::parse(request.uri.query()?.as_bytes());
    pairs.find(|(own, value)| own == key && !value.is_empty()).map(|(_, value)| value.into_owned())
}

pub async fn read_json<T: DeserializeOwned>(request: &Parts, body: Incoming) -> Result<T, Refusal> {
    let too_large = || {
        Refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("a request may hold {MOST_BODY_BYTES} bytes"),
        )
    };
    if body.size_hint().lower() > MOST_BODY_BYTES as u64 {
        return Err(too_large());
    }
    // A form on another site cannot send this type.
    if !request
        .headers
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(JSON.as_bytes()))
    {
        return Err(Refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("send {JSON}")));
    }
    let read =
        tokio::time::timeout(BODY_PATIENCE, Limited::new(body, MOST_BODY_BYTES).collect()).await;
    let read = read
        .map_err(|_| Refusal(StatusCode::REQUEST_TIMEOUT, "the request did not end".to_owned()))?;
    serde_json::from_slice(&read.map_err(|_| too_large())?.to_bytes()).map_err(Refusal::bad)
}

/// Does slow work on another thread, so that Stop is answered at once.
pub async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let failed = |_| {
        Err(Refusal(
            StatusCode::INTERNAL_SERVER_ERROR,
            "the station could not work that out".to_owned(),
        ))
    };
    tokio::task::spawn_blocking(work).await.unwrap_or_else(failed)
}
