export interface UserEvent {
  id: string;
  type: 'navigation' | 'click' | 'input' | 'custom';
  /** Milliseconds since 1970. */
  timestamp: number;
  path?: string;
  from?: string;
  to?: string;
  element?: string;
  elementId?: string;
  elementClass?: string;
  elementText?: string;
  metadata?: Record<string, unknown>;
}

export type NewEvent = Omit<UserEvent, 'id' | 'timestamp'> & { timestamp?: number };

export interface TrackerOptions {
  /** Also record what was typed, as `metadata.value`. Never for password and card fields. */
  inputValues?: boolean;
}
