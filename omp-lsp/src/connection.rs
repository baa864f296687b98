//! Messages in and out, and the interruption of work that a later message makes useless.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use ompkit::{Interrupter, Project};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) struct Connection<'a> {
    inbox: Receiver<Incoming>,
    output: &'a mut dyn Write,
    control: Arc<Mutex<Control>>,
    requests_sent: i32,
}

pub(crate) enum Incoming {
    Message(Message),
    /// The error response to what is no message.
    Malformed(Value),
    /// Nothing came in time.
    Silence,
    Closed,
}

/// What the server can be busy with.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Work {
    Request(RequestId),
    Diagnostics,
}

#[derive(Default)]
struct Control {
    running: Option<(Work, Interrupter)>,
    /// The requests that await an answer, each with whether it is cancelled.
    pending: FxHashMap<RequestId, bool>,
    /// Whether an edit has come since the server last looked for a message.
    is_outdated: bool,
}

impl<'a> Connection<'a> {
    pub fn new(input: impl Read + Send + 'static, output: &'a mut dyn Write) -> io::Result<Self> {
        let ((sender, inbox), control) = (channel(), Arc::default());
        let shared = Arc::clone(&control);
        thread::Builder::new()
            .name("reader".into())
            .spawn(move || read_all(BufReader::new(input), &sender, &shared))?;
        Ok(Self { inbox, output, control, requests_sent: 0 })
    }

    pub fn receive(&self, patience: Duration) -> Incoming {
        lock(&self.control).is_outdated = false;
        self.inbox.recv_timeout(patience).unwrap_or_else(|error| match error {
            RecvTimeoutError::Timeout => Incoming::Silence,
            RecvTimeoutError::Disconnected => Incoming::Closed,
        })
    }

    /// Runs `question`, or gives `None` if a message from the client makes it useless.
    pub fn interruptible<T>(&self, project: &Project, work: Work, question: impl FnOnce() -> T) -> Option<T> {
        struct Running<'a>(&'a Mutex<Control>, &'a Project);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                lock(self.0).running = None;
                // An interruption that came too late must not hit the next question.
                self.1.interruptible(|_| ());
            }
        }
        let mut control = lock(&self.control);
        let is_useless = match &work {
            Work::Request(id) => control.pending.get(id) == Some(&true),
            Work::Diagnostics => control.is_outdated,
        };
        if is_useless {
            return None;
        }
        control.running = Some((work, project.interrupter()));
        drop(control);
        let _running = Running(&self.control, project);
        project.interruptible(|_| question())
    }

    pub fn respond(&mut self, id: RequestId, response_result: Result<Value, ResponseError>) -> io::Result<()> {
        lock(&self.control).pending.remove(&id);
        self.send(&Response { id, response_result }.into())
    }

    pub fn notify(&mut self, method: &str, params: impl Serialize) -> io::Result<()> {
        self.send(&Notification::new(method.into(), params).into())
    }

    /// Sends a request whose answer does not matter.
    pub fn request(&mut self, method: &str, params: Value) -> io::Result<()> {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        self.send(&Request::new(self.requests_sent.into(), method.into(), params).into())
    }

    /// Sends a response that may have no id, which [`Response`] cannot express.
    pub fn send_raw(&mut self, message: &Value) -> io::Result<()> {
        let text = message.to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{text}", text.len()).as_bytes())
    }

    fn send(&mut self, message: &Message) -> io::Result<()> {
        let mut frame = Vec::new();
        message.write(&mut frame)?;
        self.write(&frame)
    }

    fn write(&mut self, frame: &[u8]) -> io::Result<()> {
        self.output.write_all(frame).and_then(|()| self.output.flush())
    }
}

fn lock(control: &Mutex<Control>) -> MutexGuard<'_, Control> {
    control.lock().unwrap_or_else(PoisonError::into_inner)
}

fn read_all(mut input: impl BufRead, sender: &Sender<Incoming>, control: &Mutex<Control>) {
    while let Some(body) = read_frame(&mut input) {
        let incoming = serde_json::from_slice(&body).map_or_else(|_| refuse(&body), Incoming::Message);
        let mut control = lock(control);
        let (mut useless, mut is_last) = (None, false);
        match &incoming {
            Incoming::Message(Message::Request(request)) => drop(control.pending.insert(request.id.clone(), false)),
            Incoming::Message(Message::Notification(Notification { method, params })) => match method.as_str() {
                "$/cancelRequest" => {
                    let id = serde_json::from_value::<RequestId>(params["id"].clone()).ok();
                    if let Some(is_cancelled) = id.as_ref().and_then(|id| control.pending.get_mut(id)) {
                        *is_cancelled = true;
                    }
                    useless = id.map(Work::Request);
                }
                "textDocument/didChange" => (useless, control.is_outdated) = (Some(Work::Diagnostics), true),
                "exit" => (useless, is_last) = (Some(Work::Diagnostics), true),
                _ => {}
            },
            _ => {}
        }
        if let Some((_, interrupter)) = control.running.as_ref().filter(|it| Some(&it.0) == useless.as_ref()) {
            interrupter.interrupt();
        }
        drop(control);
        if sender.send(incoming).is_err() || is_last {
            return;
        }
    }
}

/// The body of the next message. Unlike lsp-server's reader it finds its way back after a faulty header.
fn read_frame(input: &mut impl BufRead) -> Option<Vec<u8>> {
    const FIELD: &[u8] = b"content-length:";
    let (mut length, mut line) = (None, Vec::new());
    loop {
        line.clear();
        input.read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
        line.make_ascii_lowercase();
        if let Some(at) = memchr::memmem::rfind(&line, FIELD) {
            length = String::from_utf8_lossy(&line[at + FIELD.len()..]).trim().parse::<u64>().ok();
        } else if let Some(length) = length.filter(|_| line.trim_ascii().is_empty()) {
            let mut body = Vec::new();
            return input.take(length).read_to_end(&mut body).ok().map(|_| body);
        }
    }
}

fn refuse(body: &[u8]) -> Incoming {
    let (id, code, message) = match serde_json::from_slice::<Value>(body) {
        Ok(value) => (value["id"].clone(), ErrorCode::InvalidRequest, "this is not a JSON-RPC message".into()),
        Err(error) => (Value::Null, ErrorCode::ParseError, error.to_string()),
    };
    Incoming::Malformed(json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code as i32, "message": message } }))
}
