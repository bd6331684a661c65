import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { Site } from '../../support/site.js';

export const MODEL = 'HuggingFaceTB/SmolLM2-1.7B-Instruct';
const QUANTISATION = 'Q4_0';
const THREADS = process.env.THREADS ?? '1';

const cached = (path = '') => join(homedir(), '.cache/tabmux/real-model', path);
const beside = (file) => join(import.meta.dirname, file);
const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 'ignore', 'inherit'] });

/** Installs llama.cpp and converts the model, unless an earlier run has. Gives the model's file. */
export function prepare() {
  mkdirSync(cached(), { recursive: true });
  if (!existsSync(cached('llama/bin/llama-server'))) {
    run('micromamba', 'create', '-y', '-p', cached('llama'), '-c', 'conda-forge', 'llama.cpp=*=cpu*');
  }
  const [whole, partial, model] = ['whole', 'partial', QUANTISATION].map((name) => cached(`${name}.gguf`));
  if (!existsSync(model)) {
    run('python3', '-m', 'venv', cached('python'));
    run(cached('python/bin/pip'), 'install', 'gguf==0.19.0', 'huggingface_hub==2.8.0');
    run(cached('python/bin/python'), beside('convert.py'), MODEL, cached('hub'), whole);
    run(cached('llama/bin/llama-quantize'), whole, partial, QUANTISATION, THREADS);
    renameSync(partial, model);
    rmSync(whole);
  }
  return model;
}

/** Gives `{provider, url, stop}` once the server has loaded the model. */
export async function startLlama() {
  const model = prepare();
  const spare = await Site.start();
  spare.stop();
  const options = { model, port: spare.port, threads: THREADS, 'ctx-size': 4096, parallel: 1, temp: 0, predict: 300 };
  const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const log = openSync(cached('server.log'), 'w');
  const server = spawn(
    cached('llama/bin/llama-server'),
    [...flags, '--jinja', '--chat-template-file', beside('template.jinja')],
    {
      stdio: ['ignore', log, log],
      env: { ...process.env, OMP_NUM_THREADS: THREADS, MKL_NUM_THREADS: THREADS },
    },
  );
  await once(server, 'spawn');
  process.on('exit', () => server.kill('SIGKILL'));
  const origin = `http://127.0.0.1:${spare.port}`;
  const isReady = () =>
    fetch(`${origin}/health`).then(
      (response) => response.ok,
      () => false,
    );
  await expect.poll(isReady, { timeout: 120_000, message: `llama.cpp starts; see ${cached('server.log')}` }).toBe(true);
  return { provider: 'llama.cpp', url: `${origin}/v1`, stop: () => server.kill('SIGKILL') };
}
