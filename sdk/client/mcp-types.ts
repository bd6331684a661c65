// The parts of MCP's schema that the client hands to a page.

export interface McpServerInfo {
  protocolVersion: string;
  capabilities: Record<string, unknown>;
  serverInfo: { name: string; version: string; title?: string };
  instructions?: string;
}

export interface McpNamed {
  name: string;
  title?: string;
  description?: string;
}

export interface McpTool extends McpNamed {
  inputSchema: Record<string, unknown>;
  outputSchema?: Record<string, unknown>;
  annotations?: Record<string, unknown>;
}

export interface McpResource extends McpNamed {
  uri: string;
  mimeType?: string;
}

export interface McpResourceTemplate extends McpNamed {
  uriTemplate: string;
  mimeType?: string;
}

export interface McpPrompt extends McpNamed {
  arguments?: (McpNamed & { required?: boolean })[];
}

export interface McpResourceContents {
  uri: string;
  mimeType?: string;
  text?: string;
  /** Base64. */
  blob?: string;
}

export type McpContent =
  | { type: 'text'; text: string }
  | { type: 'image' | 'audio'; data: string; mimeType: string }
  | { type: 'resource'; resource: McpResourceContents }
  | ({ type: 'resource_link' } & McpResource);

export interface McpToolResult {
  content: McpContent[];
  structuredContent?: Record<string, unknown>;
  isError?: boolean;
}

export interface McpPromptResult {
  description?: string;
  messages: { role: 'user' | 'assistant'; content: McpContent }[];
}

export interface McpProgress {
  progress: number;
  total?: number;
  message?: string;
}

export interface McpNotification {
  method: string;
  params?: Record<string, unknown>;
}
