export { WorkerClient, workerClient } from './worker-client.js';
export { McpError, type McpConnection, type RequestOptions } from './mcp.js';
export type * from './mcp-types.js';
export type * from './types.js';
