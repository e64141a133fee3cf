// Each broker as a source of the relay, filled and read by Python's clients, which share no code with the relay's.
import { AWS_ENV, python } from './brokers.ts';

// A message is `{body, id?, lane?}`, with its bytes as Latin-1. Those of one lane share a partition or a group.
const BYTES = `messages = [dict(each, body=each['body'].encode('latin1')) for each in given.get('messages', [])]\n`;
const asSent = (messages) => messages.map((each) => ({ ...each, body: Buffer.from(each.body).toString('latin1') }));

function sourceOf({ name, url, env = {} }, run, code) {
  const deadLetter = name.replace(/^/, 'dead-');
  const call = (step, given = {}) => run(BYTES + code.connect + code[step], { name, deadLetter, ...given });
  return {
    name,
    url,
    deadLetter,
    env: { ...env, HOOKLINE_RELAY_SOURCE: url, HOOKLINE_RELAY_DEAD_LETTER: deadLetter },
    /** Runs more Python, after the code that connects. */
    run: (more) => run(BYTES + code.connect + more, { name, deadLetter }),
    create: () => call('create'),
    send: (messages, options = {}) => call('send', { messages: asSent(messages), options }),
    /** Waits for so many, and gives each as `[body, error]`. */
    deadLetters: (count) => call('deadLetters', { count }),
    /** How many messages the broker would still deliver. */
    left: () => call('left'),
  };
}

export function kafkaSource(kafka, name, partitions = 4) {
  const run = (code, given) => python(code, { ...given, brokers: kafka.brokers.join(), partitions });
  const source = sourceOf({ name, url: `kafka://${kafka.brokers.join()}/${name}` }, run, {
    connect: `
from confluent_kafka import Consumer, Producer, TopicPartition
config = {'bootstrap.servers': given['brokers']}
`,
    send: `
producer = Producer({**config, 'enable.idempotence': True, 'linger.ms': 20, **given['options']})
def check(error, message): assert not error, error
for each in messages: producer.produce(given['name'], each['body'], partition=each.get('lane', 0) % given['partitions'], on_delivery=check)
assert producer.flush(60) == 0`,
    deadLetters: `
consumer = Consumer({**config, 'group.id': 'reader'})
consumer.assign([TopicPartition(given['deadLetter'], 0, 0)])
result = [[each.value().decode('latin1'), dict(each.headers())['hookline-error'].decode()] for each in consumer.consume(given['count'], 60)]`,
    left: `
consumer = Consumer({**config, 'group.id': 'hookline-' + given['name']})
committed = consumer.committed([TopicPartition(given['name'], n) for n in range(given['partitions'])], 30)
result = sum(consumer.get_watermark_offsets(each, 30)[1] - max(each.offset, 0) for each in committed)`,
  });
  const create = () =>
    Promise.all([kafka.call('topic_create', name, partitions, 1), kafka.call('topic_create', source.deadLetter, 1, 1)]);
  return { ...source, create };
}

export function rabbitSource(rabbit, name) {
  const run = (code, given) => python(code, { ...given, url: `${rabbit.url}/%2F` });
  return sourceOf({ name, url: `${rabbit.url}/?queue=${name}` }, run, {
    connect: `
import pika
channel = pika.BlockingConnection(pika.URLParameters(given['url'])).channel()
`,
    create: `for name in (given['name'], given['deadLetter']): channel.queue_declare(name, durable=True)`,
    send: `
channel.tx_select()
for each in messages:
  channel.basic_publish('', given['name'], each['body'], pika.BasicProperties(message_id=each.get('id'), delivery_mode=2, **given['options']))
channel.tx_commit()`,
    deadLetters: `
letters = channel.consume(given['deadLetter'], inactivity_timeout=60)
result = [[body.decode('latin1'), properties.headers['hookline-error']] for _, (_, properties, body) in zip(range(given['count']), letters)]`,
    // Those that a consumer holds are not counted, so ask when there is none.
    left: `result = channel.queue_declare(given['name'], passive=True).method.message_count`,
  });
}

export function sqsSource(moto, name) {
  const run = (code, given) => python(code, { ...given, endpoint: moto.url });
  return sourceOf({ name, url: `${moto.url}/123456789012/${name}`, env: AWS_ENV }, run, {
    connect: `
import boto3
sqs = boto3.client('sqs', endpoint_url=given['endpoint'])
url, dead = (given['endpoint'] + '/123456789012/' + given[key] for key in ('name', 'deadLetter'))
fifo = url.endswith('.fifo')
`,
    create: `
for name in (given['name'], given['deadLetter']):
  sqs.create_queue(QueueName=name, Attributes={'VisibilityTimeout': '5', **({'FifoQueue': 'true'} if fifo else {})})`,
    send: `
for start in range(0, len(messages), 10):
  entries = [{'Id': str(n), 'MessageBody': each['body'].decode(), **({'MessageGroupId': str(each.get('lane', 0)), 'MessageDeduplicationId': each['id']} if fifo else {})}
             for n, each in enumerate(messages[start:start + 10])]
  assert not sqs.send_message_batch(QueueUrl=url, Entries=entries).get('Failed')`,
    deadLetters: `
result = []
while len(result) < given['count']:
  for each in sqs.receive_message(QueueUrl=dead, MaxNumberOfMessages=10, WaitTimeSeconds=20, MessageAttributeNames=['All'])['Messages']:
    result.append([each['Body'], each['MessageAttributes']['hookline-error']['StringValue']])
    sqs.delete_message(QueueUrl=dead, ReceiptHandle=each['ReceiptHandle'])`,
    left: `
names = ['ApproximateNumberOfMessages', 'ApproximateNumberOfMessagesNotVisible']
result = sum(map(int, sqs.get_queue_attributes(QueueUrl=url, AttributeNames=names)['Attributes'].values()))`,
  });
}
