// The "client" that the conformance suite starts. It hands its scenario to the test, and ends when that is played.
const [test, url] = process.argv.slice(2);
const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;
await fetch(test, { method: 'POST', body: JSON.stringify({ ...JSON.parse(context), scenario, url }) });
