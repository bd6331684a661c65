// How to run each client with no account, telemetry or updates, against a model at `url`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromRoot } from '../../support/paths.js';
import { anthropic, gemini, responses, responsesWithCode } from './apis.js';

const installed = (path) => fromRoot(`target/interop/clients/node_modules/${path}`);

export const CLAUDE_CODE = {
  title: 'Claude Code',
  name: 'claude-code',
  api: anthropic,
  command: (url) => ({
    args: [installed('@anthropic-ai/claude-code/cli-wrapper.cjs'), '-p', 'Go', '--allowedTools', 'mcp__tabmux'],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'none',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_AUTOUPDATER: '1',
      MCP_CONNECTION_NONBLOCKING: '0', // Or the first turn waits only two seconds for Tabmux.
    },
  }),
};

export const codex = (title, api, ...options) => ({
  title,
  name: 'codex',
  api,
  command(url) {
    const settings = [
      'model_provider="mock"',
      `model_providers.mock={name="mock",base_url="${url}/v1",env_key="MOCK_KEY",wire_api="responses"}`,
      'check_for_update_on_startup=false',
      'analytics.enabled=false',
      'features.plugins=false', // It would fetch a catalogue.
      'mcp_servers.tabmux.default_tools_approval_mode="approve"',
      'mcp_servers.tabmux.required=true', // Or the first turn waits only a second for it.
    ].flatMap((setting) => ['-c', setting]);
    return {
      args: [installed('@openai/codex/bin/codex.js'), 'exec', '--skip-git-repo-check', ...settings, ...options, 'Go'],
      env: { MOCK_KEY: 'none' },
    };
  },
});

export const CODEX_DIRECT = codex('Codex with an unknown model', responses, '-m', 'unknown');
export const CODEX_CODE = codex('Codex with its default model', responsesWithCode);

export const GEMINI = {
  title: 'Gemini CLI',
  name: 'gemini',
  api: gemini,
  command(url, home) {
    const file = join(home, '.gemini/settings.json');
    const settings = {
      ...JSON.parse(readFileSync(file, 'utf8')),
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    };
    writeFileSync(file, JSON.stringify(settings));
    writeFileSync(join(home, '.gemini/trustedFolders.json'), JSON.stringify({ [home]: 'TRUST_FOLDER' }));
    return {
      args: [
        installed('@google/gemini-cli/bundle/gemini.js'),
        '-m',
        'gemini-2.5-pro',
        '--allowed-mcp-server-names',
        'tabmux',
        '-p',
        'Go',
      ],
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'none' },
    };
  },
};
