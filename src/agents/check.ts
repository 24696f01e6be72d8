/** One line of `agents doctor`. */
export interface Check {
  name: string;
  ok: boolean;
  detail: string;
}
