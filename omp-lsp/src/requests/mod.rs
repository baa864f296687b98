//! Answers to requests.

mod actions;
mod display;
mod lowered;
mod names;

pub(crate) use display::{TOKEN_MODIFIERS, TOKEN_TYPES};
use gen_lsp_types::{Position, Range, Uri};
pub(crate) use lowered::SHOW_LOWERED;
use lsp_server::{ErrorCode, Request, ResponseError};
use ompkit::Span;
use ompkit::ide::Cursor;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::connection::{Connection, Work};
use crate::state::{Document, Reading, State};
use crate::view::View;

pub(crate) type Answer = Result<Value, ResponseError>;

pub(crate) fn error(code: ErrorCode, message: impl Into<String>) -> ResponseError {
    ResponseError { code: code as i32, message: message.into(), data: None }
}

/// A request about one document.
struct Query<'a> {
    view: View<'a>,
    document: &'a Document,
    reading: Reading,
    params: &'a Value,
}

/// Which files an answer may concern.
#[derive(PartialEq, Eq)]
enum Reach {
    Unit,
    Project,
}

pub(crate) fn answer(state: &mut State, connection: &mut Connection<'_>, request: Request) -> Answer {
    let (handler, reach): (fn(&Query) -> Answer, _) = match request.method.as_str() {
        "textDocument/completion" => (names::completion, Reach::Unit),
        "textDocument/hover" => (names::hover, Reach::Unit),
        "textDocument/definition" => (names::definition, Reach::Project),
        "textDocument/references" => (names::references, Reach::Project),
        "textDocument/prepareRename" => (names::prepare_rename, Reach::Project),
        "textDocument/rename" => (names::rename, Reach::Project),
        "textDocument/codeAction" => (actions::code_actions, Reach::Unit),
        "textDocument/inlayHint" => (display::inlay_hints, Reach::Unit),
        "textDocument/semanticTokens/full" | "textDocument/semanticTokens/range" => (display::tokens, Reach::Unit),
        "textDocument/documentSymbol" => (display::symbols, Reach::Unit),
        "textDocument/foldingRange" => (display::folding, Reach::Unit),
        "workspace/executeCommand" => return lowered::execute(state, connection, &request),
        method => return Err(error(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
    };
    ask(state, connection, &request, &field(&request.params, "/textDocument/uri")?, reach, handler)
}

/// Runs `handler` on the document at `uri`. The answer is null if that is not open, or neither C nor Fortran.
fn ask(
    state: &mut State,
    connection: &Connection<'_>,
    request: &Request,
    uri: &Uri,
    reach: Reach,
    handler: fn(&Query) -> Answer,
) -> Answer {
    let Some((index, reading)) = state.index(uri).and_then(|index| Some((index, state.prepare(index)?))) else {
        return Ok(Value::Null);
    };
    let params = &request.params;
    if reach == Reach::Project && state.project.is_global(Query::new(state, index, reading, params).cursor()?) {
        state.load_all(reading);
    }
    let query = Query::new(state, index, reading, params);
    let answer = connection.interruptible(&state.project, Work::Request(request.id.clone()), || handler(&query));
    answer.unwrap_or_else(|| Err(error(ErrorCode::RequestCanceled, "the client cancelled the request")))
}

impl<'a> Query<'a> {
    fn new(state: &'a State, index: usize, reading: Reading, params: &'a Value) -> Self {
        Self { view: View::new(state), document: &state.documents[index], reading, params }
    }

    fn cursor(&self) -> Result<Cursor, ResponseError> {
        let offset = self.document.lines.offset(field::<Position>(self.params, "/position")?);
        Ok(Cursor { unit: self.reading.unit, file: self.reading.file, offset })
    }

    /// The request's range, or else all of the document.
    fn span(&self) -> Result<Span, ResponseError> {
        let (file, range) = (self.reading.file, field::<Option<Range>>(self.params, "/range")?);
        Ok(range.map_or(self.view.project.whole(file), |range| Span { file, range: self.document.lines.bytes(range) }))
    }
}

fn field<T: DeserializeOwned>(params: &Value, path: &str) -> Result<T, ResponseError> {
    let value = params.pointer(path).unwrap_or(&Value::Null);
    T::deserialize(value).map_err(|why| error(ErrorCode::InvalidParams, format!("`{path}`: {why}")))
}
