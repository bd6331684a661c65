// An MCP server behind the official SDK's authorization server, which asks its user for one click.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { InvalidGrantError, InvalidTokenError, ServerError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import { getOAuthProtectedResourceMetadataUrl, mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect } from '@playwright/test';
import { BINARY } from '../support/paths.js';

export class Guarded {
  /** Every token that it has ever given. */
  secrets = [];
  accessTokens = new Map();
  refreshTokens = new Map();
  renewals = 0;
  lifetime = 3600;
  isRenewalDown = false;
  #clients = new Map();
  #codes = new Map();

  clientsStore = {
    getClient: (id) => this.#clients.get(id),
    registerClient: (client) => (this.#clients.set(client.client_id, client), client),
  };

  authorize(_, { redirectUri, state, codeChallenge, scopes, resource }, response) {
    const code = randomUUID();
    this.#codes.set(code, { codeChallenge, scopes, resource });
    const link = (name, query) => `<a href="${redirectUri}?${new URLSearchParams({ ...query, state })}">${name}</a>`;
    response.send(link('Allow', { code }) + link('Deny', { error: 'access_denied', error_description: '<b>No</b>' }));
  }

  challengeForAuthorizationCode(_, code) {
    return this.#codes.get(code).codeChallenge;
  }

  exchangeAuthorizationCode(_, code) {
    const { scopes, resource } = this.#codes.get(code);
    expect(resource.href).toBe(this.url);
    return this.#issue(scopes);
  }

  /** Each refresh token is good once. */
  exchangeRefreshToken(_, token) {
    if (this.isRenewalDown) throw new ServerError('Try later');
    const scopes = this.refreshTokens.get(token);
    if (!this.refreshTokens.delete(token)) throw new InvalidGrantError('Used or revoked');
    this.renewals++;
    return this.#issue(scopes);
  }

  verifyAccessToken(token) {
    const scopes = this.accessTokens.get(token);
    if (!scopes) throw new InvalidTokenError(`Unknown token ${token}`);
    return { token, clientId: 'any', scopes, expiresAt: Date.now() / 1000 + 60 };
  }

  #issue(scopes) {
    const [access, refresh] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    this.secrets.push(access, refresh);
    this.accessTokens.set(access, scopes);
    this.refreshTokens.set(refresh, scopes);
    return { access_token: access, refresh_token: refresh, token_type: 'Bearer', expires_in: this.lifetime };
  }

  static async start(transport = 'http') {
    const [guarded, app] = [new Guarded(), createMcpExpressApp()];
    guarded.listener = app.listen(0, '127.0.0.1');
    await once(guarded.listener, 'listening');
    const url = new URL(`http://127.0.0.1:${guarded.listener.address().port}/mcp`);
    guarded.url = url.href;

    const unlimited = { rateLimit: false };
    const options = { authorizationOptions: unlimited, tokenOptions: unlimited, clientRegistrationOptions: unlimited };
    app.use((request, response, next) => (request.headers['user-agent'] ? next() : response.sendStatus(403)));
    app.use(
      mcpAuthRouter({
        provider: guarded,
        issuerUrl: new URL(url.origin),
        resourceServerUrl: url,
        scopesSupported: ['read'],
        ...options,
      }),
    );
    const guard = (...requiredScopes) =>
      requireBearerAuth({
        verifier: guarded,
        requiredScopes,
        resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(url),
      });
    const guardCall = (request, ...rest) =>
      (request.body?.params?.name === 'write' ? guard('write') : guard())(request, ...rest);
    if (transport === 'http') {
      app.all('/mcp', guardCall, async (request, response) => {
        const link = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
        await tools().connect(link);
        await link.handleRequest(request, response, request.body);
      });
    } else {
      let link;
      app.get('/mcp', guard(), (_, response) =>
        tools().connect((link = new SSEServerTransport('/messages', response))),
      );
      app.post('/messages', guardCall, (request, response) => link.handlePostMessage(request, response, request.body));
    }
    return guarded;
  }

  stop() {
    this.listener.close().closeAllConnections();
  }
}

function tools() {
  const server = new McpServer({ name: 'guarded', version: '1' }, { capabilities: { logging: {} } });
  for (const name of ['read', 'write']) {
    server.registerTool(name, { description: name }, async ({ authInfo, sendNotification }) => {
      await sendNotification({
        method: 'notifications/message',
        params: { level: 'info', data: `Used ${authInfo.token}` },
      });
      return { content: [{ type: 'text', text: authInfo.scopes.toSorted().join(' ') }] };
    });
  }
  return server;
}

/** Runs `tabmux login`, has `visit` open the page that it names, and gives `{code, output}`. */
export async function login(env, key, visit) {
  const child = spawn(BINARY, ['login', key, '--no-browser'], { env });
  const closed = once(child, 'close');
  let output = '';
  child.stderr.on('data', (chunk) => (output += chunk));
  for await (const line of createInterface(child.stdout)) {
    output += line;
    if (line.startsWith('http')) await visit(line);
  }
  return { code: (await closed)[0], output };
}

/** Follows a link of the consent page, with no browser. */
export const press = (name) => async (url) => {
  const page = await (await fetch(url)).text();
  await fetch(page.match(new RegExp(`href="([^"]*)">${name}`))[1]);
};
