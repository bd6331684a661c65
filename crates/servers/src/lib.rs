//! Runs the local MCP servers of servers.json.
