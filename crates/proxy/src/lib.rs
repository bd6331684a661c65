//! Joins the page SDK's workers to MCP clients.
