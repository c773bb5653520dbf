// main_job.cpp's job in C. Each can feed the other.

#include <shmstream/shmstream_c.h>
#include <stdio.h>
#include <stdlib.h>

static void check(shmstream_status status) {
  if (status == SHMSTREAM_OK) return;
  fprintf(stderr, "%s\n", shmstream_error_message());
  exit(1);
}

static void produce(const shmstream_stream* orders, unsigned long count) {
  shmstream_producer* producer;
  check(shmstream_producer_open(orders, &producer));
  for (unsigned long n = 1; n <= count; ++n) {
    char text[24];
    snprintf(text, sizeof text, "%lu", n);
    const shmstream_field field = {shmstream_text("n"), shmstream_text(text)};
    check(shmstream_append_fields(producer, &field, 1, NULL));
  }
  shmstream_producer_close(producer);
}

static unsigned long number_in(const shmstream_entry* entry) {
  shmstream_bytes value = {"", 0};
  char text[24];
  shmstream_entry_find(entry, "n", &value);
  snprintf(text, sizeof text, "%.*s", (int)value.size, (const char*)value.data);
  return strtoul(text, NULL, 10);
}

static void consume(const shmstream_stream* orders, unsigned long count) {
  shmstream_group* group;
  shmstream_source* consumer;
  shmstream_batch* batch;
  check(shmstream_group_open(orders, "billing", &group));
  check(shmstream_consumer_open(group, "c1", NULL, &consumer));
  check(shmstream_batch_open(&batch));

  unsigned long sum = 0;
  for (size_t seen = 0, acked = 0; seen < count; seen += acked) {
    check(shmstream_read(consumer, 100, SHMSTREAM_MS(60000), batch));
    for (size_t i = 0; i < shmstream_batch_size(batch); ++i) {
      sum += number_in(shmstream_batch_entry(batch, i));
    }
    check(shmstream_batch_ack(batch, &acked));
  }
  printf("%lu\n", sum);

  shmstream_batch_close(batch);
  shmstream_source_close(consumer);
  shmstream_group_close(group);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  shmstream_stream* orders;
  check(shmstream_open("orders", NULL, &orders));
  (strcmp(argv[1], "produce") == 0 ? produce : consume)(orders, strtoul(argv[2], NULL, 10));
  shmstream_close(orders);
  return 0;
}
