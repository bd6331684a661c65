// One call from the worker, from its start to its one outcome.
import {
  CONSOLE_LINES,
  type FailureKind,
  type Outcome,
  PAYLOAD_BYTES,
  type Run,
  UNKNOWN,
  UPDATES,
  UPDATE_BYTES,
  type Update,
} from '../wire.ts';
import { exceeds, isObject, stringify } from './builtins.ts';
import { describe, describeThrown } from './describe.ts';
import type { Outbox } from './outbox.ts';
import { type ExecuteOptions, plainOptions } from './registry.ts';

const MAX_LOG_LENGTH = 64 * 1024;

/** It lets one message pass the limit. The worker, which counts too, then tells the caller. */
class Allowance {
  #count = 0;
  #length = 0;

  get isSpent(): boolean {
    return this.#count > UPDATES || this.#length > UPDATE_BYTES;
  }

  spend(length: number): void {
    this.#count++;
    this.#length += length;
  }
}

export class Call {
  readonly run: Run;
  readonly readOnly: boolean;
  readonly options: ExecuteOptions;
  readonly #outbox: Outbox;
  readonly #controller = new AbortController();
  #consoleLines = 0;
  #ended = false;

  constructor(run: Run, readOnly: boolean, outbox: Outbox) {
    this.run = run;
    this.readOnly = readOnly;
    this.#outbox = outbox;
    const options = plainOptions(this.#controller.signal);
    const [progresses, logs] = [new Allowance(), new Allowance()];
    options.reportProgress = ({ progress, total, message }) => {
      if (!Number.isFinite(progress)) throw new TypeError('reportProgress needs {progress: number}.');
      if (progresses.isSpent) return;
      const text = message === undefined ? null : describe(message);
      progresses.spend(text?.length ?? 0);
      this.#update({ progress: { progress, total: Number.isFinite(total) ? Number(total) : null, message: text } });
    };
    options.log = (level, data = null) => {
      if (logs.isSpent) return;
      const sent = (stringify(data)?.length ?? Infinity) <= MAX_LOG_LENGTH ? data : describe(data);
      logs.spend(String(level).length + stringify(sent).length);
      this.#update({ log: { level: String(level), data: sent } });
    };
    this.options = options;
  }

  get toolName(): string | undefined {
    return 'callTool' in this.run.operation ? this.run.operation.callTool.name : undefined;
  }

  get wantsConsole(): boolean {
    return this.#consoleLines < CONSOLE_LINES;
  }

  logged(level: string, text: string): void {
    const overflow = { level: 'warn', text: 'Further output of this call is left out.' };
    const line = ++this.#consoleLines < CONSOLE_LINES ? { level, text } : overflow;
    this.#outbox.report({ console: { call: this.run.call, line } });
  }

  /** Takes an `Outcome` as JSON. */
  end(outcome: string): void {
    if (!this.#ended) this.#outbox.reportText(done(this.run.call, outcome));
    this.#ended = true;
  }

  /** Nothing more of it is reported. */
  silence(): void {
    this.#ended = true;
  }

  cancel(): void {
    this.silence();
    this.#controller.abort();
  }

  #update(update: Update): void {
    if (!this.#ended) this.#outbox.report({ update: { call: this.run.call, update } });
  }
}

/** Thrown by Tabmux's own tool runners, for a failure that is not the page's error. */
export class Refusal extends Error {
  readonly #kind: FailureKind;

  constructor(kind: FailureKind, message: string) {
    super(message);
    this.#kind = kind;
  }

  /** Unlike `instanceof`, this cannot throw, whatever the page threw. */
  static outcomeOf(thrown: unknown): string | undefined {
    return isObject(thrown) && #kind in thrown ? failed(thrown.#kind, thrown.message) : undefined;
  }
}

/** A form's handler took the submission and gave no answer. It may still send the form itself. */
export class Unanswered extends Refusal {
  readonly #brand = true;

  constructor() {
    super(
      'outcomeUnknown',
      `The form was handed to the page's script, which gave no answer with respondWith(). ${UNKNOWN}`,
    );
  }

  static is(thrown: unknown): boolean {
    return isObject(thrown) && #brand in thrown && thrown.#brand;
  }
}

const encode = (outcome: Outcome): string => stringify(outcome);

export const done = (call: number, outcome: string): string => `{"done":{"call":${call},"outcome":${outcome}}}`;

export const failed = (kind: FailureKind, message: string): string => encode({ failed: { kind, message } });

export const threw = (thrown: unknown): string =>
  Refusal.outcomeOf(thrown) ?? encode({ threw: describeThrown(thrown) });

export function returned(value: unknown): string {
  let json: string;
  try {
    json = stringify(value) ?? 'null';
  } catch (error) {
    const { message } = describeThrown(error);
    return failed('threw', `The tool ran, but its result cannot be written as JSON: ${message}`);
  }
  if (exceeds(json, PAYLOAD_BYTES)) {
    const limit = `${PAYLOAD_BYTES / 1024 / 1024} MB`;
    return failed('limit', `The tool ran, but its result is over the limit of ${limit}. Ask it for less.`);
  }
  return `{"returned":${json}}`;
}
