import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Creates TOPIC and TOPIC-dlt, and sends each further argument as a record. */
public class Seed {
  public static void main(String[] args) throws Exception {
    Map<String, Object> config = Map.of("bootstrap.servers", System.getenv("DLQ_TEST_KAFKA"));
    try (var admin = Admin.create(config);
        var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      var source = new NewTopic(args[0], 1, (short) 1);
      admin.createTopics(List.of(source, new NewTopic(args[0] + "-dlt", 1, (short) 1))).all().get();
      for (int n = 1; n < args.length; n++) {
        producer.send(new ProducerRecord<>(args[0], "key-" + n, args[n])).get();
      }
    }
  }
}
