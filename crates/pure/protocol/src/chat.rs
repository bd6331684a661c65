//! Between the service worker and the chat. Its port carries only what the gate lets out to a
//! model, and no answer to a question.

use serde::{Deserialize, Serialize};

use crate::{
    QuestionId, RequestId,
    call::{Call, Reply, Update},
    catalog::CatalogChange,
};

pub const PORT_NAME: &str = "chat";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToChat {
    /// Sent first.
    Catalog(CatalogChange),
    /// The call waits for the user, whom the chat's own view is to ask.
    Confirm {
        id: RequestId,
        question: QuestionId,
        /// Those of page control, in words.
        steps: Vec<String>,
    },
    Update {
        id: RequestId,
        update: Update,
    },
    Reply(Reply),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FromChat {
    Call(Call),
    Cancel(RequestId),
}
