import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect } from '@playwright/test';

export const textOf = (result) => result.content.map((block) => block.text ?? `<${block.type}>`).join('\n');

/** `expect.poll`, but quick to notice. */
export const eventually = (read, message) =>
  expect.poll(read, { message, timeout: 20_000, intervals: [10, 20, 50, 100] });

/** An MCP client, with short ways to ask about one site's tools. */
export class Agent {
  listChanges = 0;

  constructor(mcp) {
    this.mcp = mcp;
    mcp.setNotificationHandler(ToolListChangedNotificationSchema, () => void this.listChanges++);
  }

  /** The listed tools of a site, or of anything else with an `origin`. */
  async tools(site) {
    const tools = [];
    let cursor;
    do {
      const page = await this.mcp.listTools({ cursor });
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor !== undefined);
    return tools.filter((tool) => tool._meta?.['tabmux/origin'] === site.origin);
  }

  /** The page's own names for them, sorted. */
  async names(site) {
    return (await this.tools(site)).map((tool) => tool._meta['tabmux/name']).sort();
  }

  /** Waits until the site's tool is listed. */
  async tool(site, name) {
    let found;
    const find = async () => (found = (await this.tools(site)).find((tool) => tool._meta['tabmux/name'] === name));
    await eventually(find, `${site.origin} lists ${name}`).toBeDefined();
    return found;
  }

  /** Waits until the site's tool is listed, and calls it. */
  async run(site, name, args, options) {
    return this.call((await this.tool(site, name)).name, args, options);
  }

  /** Calls by stable name. The result also has `text`. */
  async call(name, args = {}, options = undefined) {
    const result = await this.mcp.callTool({ name, arguments: args }, undefined, options);
    return Object.defineProperty(result, 'text', { value: textOf(result) });
  }
}
