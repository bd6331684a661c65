/**
 * How a script in a frame gets `relay-stub.js` to fetch the rest. These events are fired at `performance`,
 * which all worlds share, and whose listeners `document.open()` leaves in place.
 */
export const enum Wish {
  Made = 'tabmux:wish',
  /** The rest has come, or cannot. */
  Answered = 'tabmux:over',
}
