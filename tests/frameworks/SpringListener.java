import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.util.backoff.FixedBackOff;

/** Fails odd numbers always, and even ones until the file `fixed` exists. */
public class SpringListener {
  public static void main(String[] args) {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers", System.getenv("DLQ_TEST_KAFKA"),
            "group.id", args[0],
            "auto.offset.reset", "earliest");
    var properties = new ContainerProperties(args[0]);
    properties.setMessageListener(
        (MessageListener<String, String>)
            record -> {
              int n = Integer.parseInt(record.value());
              if (n % 2 == 1) {
                throw new IllegalArgumentException("Quantity must be even: " + n);
              }
              if (!Files.exists(Path.of("fixed"))) {
                throw new IllegalStateException(new SocketTimeoutException("No stock for " + n));
              }
              for (var header : record.headers()) {
                if (header.key().startsWith("kafka_dlt")) {
                  throw new IllegalStateException("Failure headers were replayed");
                }
              }
              System.out.println("handled " + n);
            });
    var text = new StringDeserializer();
    var consumers = new DefaultKafkaConsumerFactory<>(config, text, text);
    var producers =
        new DefaultKafkaProducerFactory<>(config, new StringSerializer(), new StringSerializer());
    var recoverer = new DeadLetterPublishingRecoverer(new KafkaTemplate<>(producers));
    var container = new KafkaMessageListenerContainer<>(consumers, properties);
    container.setCommonErrorHandler(new DefaultErrorHandler(recoverer, new FixedBackOff(0, 1)));
    container.start();
  }
}
