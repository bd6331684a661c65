//! `chrome.userScripts`.
