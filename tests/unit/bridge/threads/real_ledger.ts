import { Failure } from "../../../../src/common/errors.ts";

/** A ledger beside a gateway that has these sessions, or that cannot be reached. */
export function servicesBeside(ledger, rows) {
  const replies = {
    "sessions.list": ({ offset, limit }) => ({
      sessions: rows.slice(offset, offset + limit),
      hasMore: offset + limit < rows.length,
    }),
    "sessions.describe": ({ key }) => ({ session: rows.find((row) => row.key === key) ?? null }),
    "chat.history": () => ({ messages: [] }),
  };
  const ready = () => rows ? Promise.resolve({}) : Promise.reject(new Failure("unreachable", "It is down."));
  const call = (method, params, schema) => ready().then(() => schema.parse(replies[method](params)));
  const agents = () => Promise.resolve([{ id: "main", workspace: "/workspace" }]);
  return { ledger, gateway: { ready, call }, catalog: { agents } };
}
