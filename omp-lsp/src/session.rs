//! The life of a session: initialisation, the main loop, shutdown.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use gen_lsp_types::{Diagnostic, PublishDiagnosticsParams};
use lsp_server::{ErrorCode, Message, Notification, Request};
use serde_json::{Value, json};

use crate::capabilities::{Client, watchers};
use crate::connection::{Connection, Incoming, Work};
use crate::requests::{self, Answer, error};
use crate::state::State;
use crate::view::View;
use crate::{Exit, Server};

/// How often files are looked at, if the client does not watch them.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The message types of `window/showMessage` and `window/logMessage`.
const ERROR: u8 = 1;

pub(crate) fn run(server: Server, connection: Connection<'_>) -> io::Result<Exit> {
    let mut session = Session { server, connection, state: None, is_shut_down: false, polled: Instant::now() };
    loop {
        let is_busy = session.state.as_ref().is_some_and(|state| state.next_stale().is_some());
        match session.connection.receive(if is_busy { Duration::ZERO } else { POLL_INTERVAL }) {
            Incoming::Message(Message::Request(request)) => session.request(request)?,
            Incoming::Message(Message::Notification(it)) if it.method != "exit" => session.notification(it)?,
            Incoming::Message(Message::Response(_)) => {}
            Incoming::Malformed(response) => session.connection.send_raw(&response)?,
            Incoming::Silence => session.idle()?,
            Incoming::Message(Message::Notification(_)) | Incoming::Closed => {
                return Ok(if session.is_shut_down { Exit::Orderly } else { Exit::Abrupt });
            }
        }
        session.tell()?;
    }
}

struct Session<'a> {
    server: Server,
    connection: Connection<'a>,
    /// Present between `initialize` and `shutdown`.
    state: Option<State>,
    is_shut_down: bool,
    polled: Instant,
}

impl Session<'_> {
    fn request(&mut self, request: Request) -> io::Result<()> {
        let id = request.id.clone();
        let answer = guarded(|| self.answer(request)).unwrap_or_else(|why| Err(error(ErrorCode::InternalError, why)));
        self.connection.respond(id, answer)
    }

    fn answer(&mut self, request: Request) -> Answer {
        match (request.method.as_str(), &mut self.state) {
            _ if self.is_shut_down => Err(error(ErrorCode::InvalidRequest, "the server is shut down")),
            ("initialize", None) => {
                let client = Client::new(&request.params);
                let result = client.initialize_result();
                self.state = Some(State::new(self.server.clone(), client));
                Ok(result)
            }
            (_, None) => Err(error(ErrorCode::ServerNotInitialized, "the first request must be `initialize`")),
            ("initialize", _) => Err(error(ErrorCode::InvalidRequest, "the server is already initialised")),
            ("shutdown", _) => {
                (self.state, self.is_shut_down) = (None, true);
                Ok(Value::Null)
            }
            (_, Some(state)) => requests::answer(state, &mut self.connection, request),
        }
    }

    fn notification(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let Some(state) = &mut self.state else { return Ok(()) };
        if method == "initialized" && state.client.watches_files {
            return self.connection.request("client/registerCapability", watchers());
        }
        let outcome = guarded(|| state.notice(&method, params).map_err(|error| error.to_string())).flatten();
        outcome.or_else(|why| self.log(&format!("`{method}` failed: {why}")))
    }

    fn idle(&mut self) -> io::Result<()> {
        let Some(state) = &mut self.state else { return Ok(()) };
        let Some(index) = state.next_stale() else {
            if !state.client.watches_files && self.polled.elapsed() >= POLL_INTERVAL {
                self.polled = Instant::now();
                return guarded(|| state.poll()).or_else(|why| self.log(&why));
            }
            return Ok(());
        };
        let found = guarded(|| diagnose(state, &self.connection, index));
        let document = &mut state.documents[index];
        document.is_stale = matches!(found, Ok(None));
        match found {
            Ok(Some(diagnostics)) if document.published.as_ref() != Some(&diagnostics) => {
                let params = PublishDiagnosticsParams {
                    uri: document.uri.clone(),
                    version: Some(document.version),
                    diagnostics,
                };
                self.connection.notify("textDocument/publishDiagnostics", &params)?;
                document.published = Some(params.diagnostics);
                Ok(())
            }
            Ok(_) => Ok(()),
            Err(why) => self.log(&format!("checking failed: {why}")),
        }
    }

    /// Sends what the last step left to say.
    fn tell(&mut self) -> io::Result<()> {
        let Some(state) = &mut self.state else { return Ok(()) };
        for message in state.complaints.drain(..) {
            self.connection.notify("window/showMessage", json!({ "type": ERROR, "message": message }))?;
        }
        for uri in state.closed.drain(..) {
            self.connection.notify("textDocument/publishDiagnostics", json!({ "uri": uri, "diagnostics": [] }))?;
        }
        if std::mem::take(&mut state.disk_changed) {
            state.client.refreshes.iter().try_for_each(|method| self.connection.request(method, Value::Null))?;
        }
        Ok(())
    }

    fn log(&mut self, message: &str) -> io::Result<()> {
        self.connection.notify("window/logMessage", json!({ "type": ERROR, "message": message }))
    }
}

/// The diagnostics of a document, or `None` if an edit has made them stale.
fn diagnose(state: &mut State, connection: &Connection<'_>, index: usize) -> Option<Vec<Diagnostic>> {
    let mut next = state.prepare(index).map(|reading| (reading.unit, 0));
    while let Some((unit, start)) = next {
        let project = &state.project;
        next = connection
            .interruptible(project, Work::Diagnostics, || project.check_ahead(unit, start))?
            .map(|it| (unit, it));
        state.project.shed();
    }
    connection
        .interruptible(&state.project, Work::Diagnostics, || View::new(state).diagnostics(&state.documents[index]))
}

/// Runs `step`, and gives the message of a panic in it. A check from outside may have a bug, and so may ours.
fn guarded<T>(step: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(step)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        message.unwrap_or("a panic").into()
    })
}
