// A call of a form's tool: fill it, submit it or wait for the user to, and take the page's answer.
import { FORM_WAITS } from '../../wire.ts';
import { nextTask } from '../builtins.ts';
import { Refusal, Unanswered } from '../call.ts';
import { FILLED, type FormOptions } from '../registry.ts';
import { fill, whileHeldBack } from './fill.ts';
import { attribute, type Control, elementsOf } from './form.ts';

/** Set on a form that waits for the user, in place of the draft's `:tool-form-active`. */
const ACTIVE = 'data-tool-form-active';

/** A submission. The page's answer is boxed, so that the next call need not wait for it. */
interface Submitted {
  answer: unknown;
}

export class FormCaller {
  readonly #form: HTMLFormElement;
  /** Calls share the form's controls, so one fills them only after the last has submitted. */
  #turn: Promise<unknown> = Promise.resolve();
  #interrupt: ((why: string) => void) | undefined;

  constructor(form: HTMLFormElement) {
    this.#form = form;
  }

  /** Gives what the page passed to `respondWith`, or `null` if the form was really submitted. */
  async call(input: Record<string, unknown>, options: FormOptions): Promise<unknown> {
    this.interrupt('Another call filled the form before the user submitted it.');
    const submitted = this.#turn.then(() => this.#fillAndSubmit(input, options));
    this.#turn = submitted.catch(() => {});
    return (await submitted).answer;
  }

  /** Ends the call that is waiting for the user, if there is one. */
  interrupt(why: string): void {
    this.#interrupt?.(why);
  }

  async #fillAndSubmit(input: Record<string, unknown>, options: FormOptions): Promise<Submitted> {
    const [form, { signal }] = [this.#form, options];
    const automatic = attribute(form, 'toolautosubmit') !== null;
    if (!automatic && !submitButton(form))
      throw new Refusal('threw', 'The form was not submitted: it has no submit button, and no toolautosubmit.');
    signal.throwIfAborted();
    await whileHeldBack(form, () => fill(form, input));
    signal.throwIfAborted();
    if (!form.isConnected) throw new Refusal('threw', 'The form left the page before it was submitted.');
    const over = new AbortController();
    try {
      const submitted = nextSubmission(form, over.signal);
      if (!automatic) {
        const waiting = this.#waitForUser(signal, over.signal);
        options[FILLED]?.();
        if (this.#interrupt) options.log('notice', FORM_WAITS);
        return await Promise.race([submitted, waiting]);
      }
      // A listener that submits the form has done the call's work.
      let isSent = false;
      form.addEventListener('submit', () => (isSent = true), { signal: over.signal, capture: true });
      options[FILLED]?.();
      if (!isSent) HTMLFormElement.prototype.requestSubmit.call(form, submitButton(form));
      return await Promise.race([
        submitted,
        nextTask()
          .then(nextTask)
          .then(() => Promise.reject(invalid(form))),
      ]);
    } finally {
      over.abort();
    }
  }

  #waitForUser(cancelled: AbortSignal, over: AbortSignal): Promise<never> {
    const form = this.#form;
    form.toggleAttribute(ACTIVE, true);
    submitButton(form)?.focus();
    over.addEventListener('abort', () => {
      form.removeAttribute(ACTIVE);
      this.#interrupt = undefined;
    });
    return new Promise((_, reject) => {
      this.#interrupt = (why) => reject(new Refusal('declined', why));
      form.addEventListener('submit', () => (this.#interrupt = undefined), { signal: over, capture: true });
      form.addEventListener('reset', () => this.interrupt('The form was reset before it was submitted.'), {
        signal: over,
      });
      cancelled.addEventListener('abort', () => reject(cancelled.reason), { signal: over });
    });
  }
}

const submitButton = (form: HTMLFormElement): HTMLButtonElement | undefined =>
  (elementsOf(form) as HTMLButtonElement[]).find(({ type }) => type === 'submit');

/** Marks the form's next `submit` event as an agent's, and waits until the page has handled it. */
function nextSubmission(form: HTMLFormElement, signal: AbortSignal): Promise<Submitted> {
  return new Promise((resolve, reject) => {
    const onSubmit = (event: Event): void => {
      if (event.target !== form) return;
      let responded: Submitted | undefined;
      const respondWith = (response: unknown): void => {
        if (!event.defaultPrevented)
          throw new DOMException('Call preventDefault() before respondWith().', 'InvalidStateError');
        const answer = Promise.resolve(response);
        // It is awaited only a task later, by when a rejection would count as unhandled.
        answer.catch(() => {});
        responded = { answer };
      };
      Object.defineProperties(event, { agentInvoked: { value: true }, respondWith: { value: respondWith } });
      void nextTask().then(() => {
        if (responded || !event.defaultPrevented) resolve(responded ?? { answer: null });
        else reject(new Unanswered());
      });
    };
    window.addEventListener('submit', onSubmit, { capture: true, signal });
  });
}

function invalid(form: HTMLFormElement): Refusal {
  const failing = (elementsOf(form) as Control[]).filter((control) => control.willValidate && !control.validity.valid);
  const reasons = failing.map(({ name, validationMessage }) => ` "${name}": ${validationMessage}`);
  return new Refusal('invalidArguments', `The form was not submitted.${reasons.join('')}`);
}
