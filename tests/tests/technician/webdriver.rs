//! Headless Chromium, through the few WebDriver commands that the tests need.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use twinbench_tests::process::{Process, wait_until};

const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";

pub struct Browser {
    agent: ureq::Agent,
    session: String,
    _driver: Process,
}

impl Browser {
    pub fn open(url: &str) -> Self {
        let mut driver = Process::start(Command::new("chromedriver").arg("--port=0"));
        let started = driver.line_where(|line| line.contains("started successfully"));
        let port = started.trim_end_matches('.').rsplit(' ').next().unwrap();
        let agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let mut browser =
            Self { agent, session: format!("http://127.0.0.1:{port}/session"), _driver: driver };
        let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1100,1000";
        let as_root = rustix::process::geteuid().is_root().then_some("--no-sandbox");
        let arguments: Vec<_> = quiet.split_whitespace().chain(as_root).collect();
        let wanted = json!({ "goog:chromeOptions": { "args": arguments }, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let session =
            browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } })).unwrap();
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({ "url": url })).unwrap();
        browser
    }

    fn post(&self, path: &str, body: Value) -> Result<Value, Value> {
        let mut response =
            self.agent.post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let mut answer: Value =
            serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap();
        if response.status().is_success() { Ok(answer["value"].take()) } else { Err(answer) }
    }

    fn element(&self, selector: &str) -> Option<Value> {
        self.post("/element", json!({ "using": "css selector", "value": selector })).ok()
    }

    /// Tries until the element is there, and can be used as a person would.
    #[track_caller]
    fn act(&self, selector: &str, action: &str, body: Value) {
        wait_until(&format!("{selector} takes a {action}"), || {
            self.post(
                &format!("/element/{}/{action}", self.element(selector)?[ELEMENT].as_str()?),
                body.clone(),
            )
            .ok()
        });
    }

    /// Clicks again if it missed, as it does when a notice moves the page at that moment.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        let watch = format!(
            "window.missed = false, addEventListener('click', event => window.missed = !event.target.closest({selector:?}), {{ capture: true, once: true }})"
        );
        wait_until(&format!("a click hits {selector}"), || {
            self.evaluate(&watch);
            self.act(selector, "click", json!({}));
            (self.evaluate("window.missed") != true).then_some(())
        });
    }

    /// Picks an option of a list.
    #[track_caller]
    pub fn choose(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    /// Clicks with the mouse alone, which opens a list of choices and enters a frame.
    #[track_caller]
    pub fn point_at(&self, selector: &str) {
        self.evaluate(&format!("document.querySelector({selector:?}).scrollIntoView(false)"));
        let steps = json!([
            { "type": "pointerMove", "origin": self.element(selector).unwrap(), "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        self.perform("pointer", steps);
    }

    /// It goes to whatever has the focus.
    pub fn press_escape(&self) {
        self.press(ESCAPE);
    }

    /// Types and then presses Enter, as a scanner does, wherever the focus is.
    pub fn scan(&self, text: &str) {
        self.press(&format!("{text}{ENTER}"));
    }

    /// The keys go to whatever has the focus.
    pub fn press(&self, keys: &str) {
        let strokes = |key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key }));
        self.perform("key", keys.chars().flat_map(strokes).collect());
    }

    /// Starts the form's suite, once the page has that.
    #[track_caller]
    pub fn start(&self, serial: &str) -> &Self {
        self.expect("#order", "suite.toml").type_in("#order [name=dut]", serial);
        self.click("#start");
        self
    }

    pub fn value(&self, selector: &str) -> String {
        let value = self.evaluate(&format!("document.querySelector({selector:?}).value"));
        value.as_str().map_or(value.to_string(), str::to_owned)
    }

    pub fn count(&self, selector: &str) -> u64 {
        self.evaluate(&format!("document.querySelectorAll({selector:?}).length")).as_u64().unwrap()
    }

    pub fn set_width(&self, pixels: u32) {
        let screen =
            json!({ "width": pixels, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.dev_tools("Emulation.setDeviceMetricsOverride", screen);
    }

    /// The text of each sheet, when the browser's own menu prints the page on A4.
    pub fn print(&self) -> Vec<String> {
        let encoded =
            self.post("/print", json!({ "page": { "width": 21.0, "height": 29.7 } })).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, BASE64_STANDARD.decode(encoded.as_str().unwrap()).unwrap()).unwrap();
        let text = Command::new("pdftotext").arg(file.path()).arg("-").output().unwrap().stdout;
        String::from_utf8(text).unwrap().split_terminator('\u{c}').map(str::to_owned).collect()
    }

    fn perform(&self, device: &str, steps: Value) {
        let actions = json!([{ "type": device, "id": device, "actions": steps }]);
        self.post("/actions", json!({ "actions": actions })).unwrap();
    }

    /// Replaces a field's text. `\n` is Enter.
    #[track_caller]
    pub fn type_in(&self, selector: &str, text: &str) {
        self.act(selector, "value", json!({ "text": format!("\u{e009}a\u{e000}{text}") }));
    }

    #[track_caller]
    pub fn drag(&self, selector: &str, [x, y]: [i32; 2]) {
        self.evaluate("scrollTo(0, 0)");
        let steps = json!([
            { "type": "pointerMove", "origin": self.element(selector).unwrap(), "x": 0, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerMove", "origin": "pointer", "x": x, "y": y, "duration": 100 },
            { "type": "pointerUp", "button": 0 },
        ]);
        self.perform("pointer", steps);
    }

    /// Goes to a new window, in which the page stays visible, and returns the handle of the last.
    pub fn open_window(&self, url: &str) -> Value {
        let mut last = self.agent.get(format!("{}/window", self.session)).call().unwrap();
        let mut last: Value =
            serde_json::from_str(&last.body_mut().read_to_string().unwrap()).unwrap();
        self.switch_to(&self.post("/window/new", json!({ "type": "window" })).unwrap()["handle"]);
        self.post("/url", json!({ "url": url })).unwrap();
        last["value"].take()
    }

    pub fn switch_to(&self, window: &Value) {
        self.post("/window", json!({ "handle": window })).unwrap();
    }

    pub fn set_offline(&self, offline: bool) {
        let conditions = json!({ "offline": offline, "latency": 0, "throughput": -1 });
        self.post("/chromium/network_conditions", json!({ "network_conditions": conditions }))
            .unwrap();
    }

    /// Fails the requests that match these patterns, and no others.
    pub fn block(&self, patterns: &[&str]) {
        self.dev_tools("Network.enable", json!({}));
        self.dev_tools("Network.setBlockedURLs", json!({ "urls": patterns }));
    }

    pub fn forget_cookies(&self) {
        self.dev_tools("Network.clearBrowserCookies", json!({}));
    }

    fn dev_tools(&self, command: &str, parameters: Value) {
        self.post("/goog/cdp/execute", json!({ "cmd": command, "params": parameters })).unwrap();
    }

    pub fn reload(&self) {
        self.post("/refresh", json!({})).unwrap();
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
            .unwrap()
    }

    /// What an element shows, which is nothing while it is hidden.
    pub fn text(&self, selector: &str) -> String {
        let shown = format!(
            "[...document.querySelectorAll({selector:?})].filter(it => it.checkVisibility()).map(it => it.innerText).join()"
        );
        self.evaluate(&shown).as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn expect(&self, selector: &str, text: &str) -> &Self {
        wait_until(&format!("{selector} shows {text}"), || {
            self.text(selector).contains(text).then_some(())
        });
        self
    }

    #[track_caller]
    pub fn expect_hidden(&self, selector: &str) -> &Self {
        wait_until(&format!("{selector} is hidden"), || {
            self.text(selector).is_empty().then_some(())
        });
        self
    }

    /// Waits for a text in the frame that shows reports.
    #[track_caller]
    pub fn expect_framed(&self, text: &str) -> &Self {
        let shown = "document.getElementById('file').contentDocument?.body?.innerText ?? ''";
        wait_until(&format!("the frame shows {text}"), || {
            self.evaluate(shown).as_str()?.contains(text).then_some(())
        });
        self
    }

    /// Fails on any error of a script or of the content policy.
    pub fn assert_clean(&self) {
        let log = self.post("/se/log", json!({ "type": "browser" })).unwrap();
        assert!(
            log.as_array().unwrap().iter().all(|entry| entry["source"] == "network"),
            "{log:#}"
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
    }
}
