//! Each kind of id is a type of its own, so that none can stand in for another.

use serde::{Deserialize, Serialize};

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident($inner:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        pub struct $name(pub $inner);

        impl $name {
            /// Counts on, and gives the new id.
            pub fn advance(&mut self) -> Self {
                self.0 = self.0.wrapping_add(1);
                *self
            }
        }
    )*};
}

numbers! {
    /// Chosen by the caller; unique among the calls and requests in flight on its link.
    RequestId(u32);
    /// Chosen by the hub; unique for as long as the service worker lives.
    CallId(u32);
    QuestionId(u32);
    /// The browser's id for a tab.
    TabId(i32);
    WindowId(i32);
}

/// What a type that wraps a `String` needs to be read as text.
macro_rules! reads_as_text {
    ($name:ident) => {
        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}
pub(crate) use reads_as_text;

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        pub struct $name(String);

        reads_as_text!($name);

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }
    )*};
}

names! {
    /// What agents call a tab: opaque, and unique across browsers.
    TabHandle;
    /// A local server's key in `servers.json`.
    ServerKey;
    /// Random, and the same for as long as the userscript stays installed.
    ScriptId;
    /// The browser's id for one document in one frame.
    DocumentId;
}
