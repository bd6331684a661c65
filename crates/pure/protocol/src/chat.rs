//! Between the service worker and the chat. Its port carries only what the gate lets out to a
//! model, and no answer to a question.

use serde::{Deserialize, Serialize};

use crate::{
    Origin, QuestionId, RequestId,
    call::{Call, Reply, Update},
    catalog::CatalogChange,
};

pub const PORT_NAME: &str = "chat";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ToChat {
    /// Sent first.
    Catalog(Box<CatalogChange>),
    /// The call waits for the user, whom the chat's own view is to ask.
    Confirm {
        id: RequestId,
        confirmation: Confirmation,
    },
    Update {
        id: RequestId,
        update: Update,
    },
    Reply(Reply),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Confirmation {
    pub question: QuestionId,
    /// The one that would be written to.
    pub site: Origin,
    /// Those of page control, in words.
    pub steps: Vec<String>,
    /// The other sites that the model has read.
    pub carried_from: Vec<Origin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FromChat {
    Call(Box<Call>),
    Cancel(RequestId),
}
