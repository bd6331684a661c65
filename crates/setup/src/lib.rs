//! Registers Tabmux with browsers and MCP clients.
