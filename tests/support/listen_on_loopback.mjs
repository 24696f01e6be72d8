// For `node --import`: keeps a server that has no setting for its address off the machine's other interfaces.
import { Server } from "node:net";

const { listen } = Server.prototype;

Server.prototype.listen = function (port, onListening) {
  this.once("listening", () => console.error(`Listening at ${this.address().address}:${this.address().port}`));
  return listen.call(this, Number(port), "127.0.0.1", onListening);
};
