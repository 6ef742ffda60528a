export type Form = Record<string, unknown>;

export interface Page {
  uri: string;
  style: string;
  body: string;
}

export interface ToPage {
  page?: Page;
  progress?: { message: string; percentage?: number };
}

/** With nothing in it, a message asks for the view again. */
export interface FromPage {
  /** Another view. */
  show?: Form;
  /** The same view, with these values. */
  amend?: Form;
  run?: { command: string; arguments: Form };
}
