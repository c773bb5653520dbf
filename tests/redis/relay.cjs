// Moves entries from the stream `in` to the stream `out` with node-redis, through a group.
// Usage: node relay.cjs SOCKET COUNT

const { createClient } = require("redis");

async function relay(path, count) {
  const client = await createClient({ socket: { path } }).connect();
  await client.xGroupCreate("in", "g", "0", { MKSTREAM: true });
  while ((await client.xLen("out")) < count) {
    const from = { key: "in", id: ">" };
    const [{ messages }] = await client.xReadGroup("g", "node", from, { COUNT: 70, BLOCK: 0 });
    const transaction = client.multi();
    for (const { id, message } of messages) transaction.xAdd("out", "*", message).xAck("in", "g", id);
    await transaction.exec();
  }
  const [{ pending, lag }] = await client.xInfoGroups("in");
  const { length } = await client.xInfoStream("out");
  console.log(JSON.stringify({ pending, lag, length }));
  await client.quit();
}

relay(process.argv[2], Number(process.argv[3]));
