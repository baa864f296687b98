//! The command that shows a document's lowered code.

use std::io;
use std::path::{Path, PathBuf};

use gen_lsp_types::Uri;
use lsp_server::{ErrorCode, Request};
use ompkit::{LowerOptions, Style};
use serde_json::json;

use super::{Answer, Query, Reach, ask, error, field};
use crate::connection::Connection;
use crate::state::State;
use crate::uri;

/// Its argument is a document's URI and its result the text. A client that can is also asked to show it.
pub(crate) const SHOW_LOWERED: &str = "ompkit.showLowered";

pub(super) fn execute(state: &mut State, connection: &mut Connection<'_>, request: &Request) -> Answer {
    let command: String = field(&request.params, "/command")?;
    if command != SHOW_LOWERED {
        return Err(error(ErrorCode::InvalidParams, format!("there is no command `{command}`")));
    }
    let uri: Uri = field(&request.params, "/arguments/0")?;
    let answer = ask(state, connection, request, &uri, Reach::Unit, lower)?;
    let (Some(text), Some(reading)) = (answer.as_str(), state.index(&uri).and_then(|it| state.documents[it].reading))
    else {
        return Err(error(ErrorCode::InvalidParams, format!("`{uri}` is no open C or Fortran document")));
    };
    if state.client.shows_documents {
        let source = state.project.path(state.project.file(reading.unit)).to_owned();
        let shown = write(state, &source, text).and_then(|path| {
            connection.request("window/showDocument", json!({ "uri": uri::from_path(&path), "takeFocus": true }))
        });
        shown.map_err(|why| error(ErrorCode::RequestFailed, why.to_string()))?;
    }
    Ok(answer)
}

fn lower(query: &Query) -> Answer {
    let (project, unit) = (query.view.project, query.reading.unit);
    let options = LowerOptions::try_from(query.view.state.flags());
    let lowered = project.lower(unit, options.map_err(|why| error(ErrorCode::RequestFailed, why.to_string()))?);
    if let Some(fault) = lowered.diagnostics.into_iter().find(|it| it.is_error()) {
        return Err(error(ErrorCode::RequestFailed, project.render(&[fault], Style::Short).trim_end()));
    }
    let text = lowered.text.as_deref().or(project.text(project.file(unit)));
    Ok(String::from_utf8_lossy(text.unwrap_or_default()).into())
}

/// Writes `text` to a file that lasts as long as the session, and whose suffix is that of `source`.
fn write(state: &mut State, source: &Path, text: &str) -> io::Result<PathBuf> {
    let folder = match state.scratch.take() {
        Some(folder) => folder,
        None => tempfile::Builder::new().prefix("ompkit").tempdir()?,
    };
    let mut name = std::ffi::OsString::from("lowered-");
    name.push(source.file_name().unwrap_or_default());
    let path = state.scratch.insert(folder).path().join(name);
    ompkit::write_atomically(&path, text.as_bytes()).map_err(io::Error::other)?;
    Ok(path)
}
