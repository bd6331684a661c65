//! Userscript headers and URL matching.
