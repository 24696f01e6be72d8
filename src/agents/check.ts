/** One line of `agents doctor`. */
export interface Check {
  name: string;
  ok: boolean;
  detail: string;
  /** It is not a fault, but the operator should know. */
  warning?: true;
}
