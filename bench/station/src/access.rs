//! Who may use the station. It can move motors, so every request is checked.

use std::net::{IpAddr, SocketAddr};

use hyper::header::{AUTHORIZATION, COOKIE, HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use subtle::ConstantTimeEq;

use crate::answers::{Refusal, query};

const TOKEN_COOKIE: &str = "twinbench_token";
const TOKEN_LETTERS: std::ops::RangeInclusive<usize> = 8..=128;

/// The names and the token that a request must give.
#[derive(Clone)]
pub struct Access {
    is_exposed: bool,
    token: Option<String>,
    /// Allows Stop and nothing else. An open page holds it, and so can stop the rig without its cookie.
    stop_key: Option<String>,
    names: Vec<String>,
}

fn secret() -> Result<String, String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| format!("cannot make a secret: {error}"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

fn is_same(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

impl Access {
    /// For a station that listens on `address`, and is also known by `names`. Beyond loopback a
    /// token is made up unless one is given. The error is for the user.
    pub fn new(
        address: SocketAddr,
        token: Option<String>,
        names: Vec<String>,
    ) -> Result<Self, String> {
        let is_exposed = !address.ip().is_loopback();
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        let token = match token {
            Some(token)
                if !TOKEN_LETTERS.contains(&token.len()) || !token.chars().all(is_plain) =>
            {
                return Err("a token is 8 to 128 letters, digits, `-`, `_` or `.`".to_owned());
            }
            None if is_exposed => Some(secret()?),
            token => token,
        };
        let stop_key = token.is_some().then(secret).transpose()?;
        Ok(Self { is_exposed, token, stop_key, names })
    }

    /// What a browser must give once, as `/?token=…`.
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    pub(crate) fn stop_key(&self) -> Option<&str> {
        self.stop_key.as_deref()
    }

    /// The cookie that keeps the token. A browser shares cookies between a host's ports, so the name
    /// holds the port, as the browser sees it: otherwise a second station would replace the first's.
    pub(crate) fn cookie(&self, request: &Parts) -> Option<String> {
        let token = self.token()?;
        let host: Authority = request.headers.get(HOST)?.to_str().ok()?.parse().ok()?;
        let prefix = host.port_u16().map(|port| format!("port{port}_")).unwrap_or_default();
        Some(format!("{prefix}{TOKEN_COOKIE}={token}; Path=/; HttpOnly; SameSite=Lax"))
    }

    /// Another site can point a name of its own at this machine, but it cannot own an address.
    fn knows(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            _ if host.contains('@') => false,
            Ok(address) => address.is_loopback() || self.is_exposed,
            Err(_) => self
                .names
                .iter()
                .map(String::as_str)
                .chain(["localhost"])
                .any(|own| own.eq_ignore_ascii_case(name)),
        }
    }

    pub(crate) fn check(&self, request: &Parts) -> Result<(), Refusal> {
        let header =
            |name: &str| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let forbid = |reason: &str| Err(Refusal(StatusCode::FORBIDDEN, reason.to_owned()));
        let host = header(HOST.as_str()).unwrap_or_default();
        if !self.knows(host) {
            return forbid(
                "the station does not know this name; use its address, or start it with --host-name",
            );
        }
        // A proxy in front of the station may have added the encryption.
        let is_own = |origin: &str| {
            ["http://", "https://"].iter().any(|scheme| origin.strip_prefix(scheme) == Some(host))
        };
        let opens_page = request.method == Method::GET && request.uri.path() == "/";
        let is_foreign =
            matches!(header("sec-fetch-site"), Some("cross-site" | "same-site")) && !opens_page;
        if is_foreign || header(ORIGIN.as_str()).is_some_and(|origin| !is_own(origin)) {
            return forbid("the station takes no requests from other sites");
        }
        let Some(token) = &self.token else { return Ok(()) };
        let cookies = header(COOKIE.as_str()).into_iter().flat_map(|cookies| cookies.split(';'));
        let in_query = query(request, "token").filter(|_| opens_page);
        let in_query = in_query.as_deref().map(str::trim);
        let bearer = header(AUTHORIZATION.as_str()).and_then(|value| value.strip_prefix("Bearer "));
        let mut given = cookies
            .filter_map(|cookie| cookie.trim().split_once('='))
            .filter_map(|(name, value)| name.ends_with(TOKEN_COOKIE).then_some(value))
            .chain(bearer)
            .chain(in_query);
        let stops = request.method == Method::POST && request.uri.path() == "/api/stop";
        let has_stop_key =
            bearer.zip(self.stop_key()).is_some_and(|(given, key)| is_same(given, key));
        if given.any(|given| is_same(given, token)) || (stops && has_stop_key) {
            return Ok(());
        }
        let reason = "open the whole address that `twinbench station` printed, with its token";
        Err(Refusal(StatusCode::UNAUTHORIZED, reason.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(access: &Access, path: &str, headers: &[(&str, &str)]) -> u16 {
        let request = headers.iter().fold(hyper::Request::get(path), |request, (name, value)| {
            request.header(*name, *value)
        });
        let (parts, ()) = request.body(()).unwrap().into_parts();
        access.check(&parts).map_or_else(|refusal| refusal.0.as_u16(), |()| 200)
    }

    #[test]
    fn beyond_loopback_every_request_needs_the_token() {
        let access =
            Access::new("0.0.0.0:80".parse().unwrap(), None, vec!["bench.local".to_owned()])
                .unwrap();
        let token = access.token().unwrap();
        let (cookie, bearer) = (format!("a=b; {TOKEN_COOKIE}={token}"), format!("Bearer {token}"));
        let host = ("host", "192.0.2.7");
        assert_eq!(status(&access, "/", &[("host", "localhost")]), 401);
        assert_eq!(status(&access, "/?token=0123456789", &[host]), 401);
        assert_eq!(status(&access, &format!("/?token={token}"), &[host]), 200);
        assert_eq!(status(&access, "/api/suites", &[host, ("authorization", &bearer)]), 200);
        assert_eq!(
            status(&access, "/api/suites", &[("host", "Bench.local:80"), ("cookie", &cookie)]),
            200
        );
        assert_eq!(
            status(&access, "/api/suites", &[("host", "other.example"), ("cookie", &cookie)]),
            403
        );
    }
}
