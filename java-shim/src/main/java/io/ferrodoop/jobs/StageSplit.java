package io.ferrodoop.jobs;

import io.ferrodoop.internal.Planner;
import io.ferrodoop.internal.Stage;
import io.ferrodoop.internal.mapreduce.FileSplits;
import io.ferrodoop.internal.mapreduce.VersionedSplit;
import io.ferrodoop.mongo.MongoSplit;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapreduce.InputSplit;

/**
 * The splits of one map, with the plan of its stage. The task needs nothing else but the URIs of
 * collections.
 */
final class StageSplit extends InputSplit implements Writable {
  /** A split, with its number among all of the job's. */
  record Member(int number, InputSplit content) {}

  private final BytesWritable plan;
  private final List<Member> members = new ArrayList<>();

  /** For Hadoop, which then reads the fields. */
  StageSplit() {
    plan = new BytesWritable();
  }

  StageSplit(Stage stage) {
    plan = new BytesWritable(stage.plan());
  }

  Stage stage() throws IOException {
    return Planner.stage(plan.copyBytes());
  }

  List<Member> members() {
    return members;
  }

  @Override
  public long getLength() throws IOException, InterruptedException {
    long length = 0;
    for (Member member : members) {
      length += member.content.getLength();
    }
    return length;
  }

  @Override
  public String[] getLocations() throws IOException, InterruptedException {
    Map<String, Long> held = new HashMap<>();
    for (Member member : members) {
      for (String host : member.content.getLocations()) {
        held.merge(host, member.content.getLength(), Long::sum);
      }
    }
    return FileSplits.bestHosts(held);
  }

  @Override
  public void write(DataOutput out) throws IOException {
    plan.write(out);
    out.writeInt(members.size());
    for (Member member : members) {
      out.writeInt(member.number);
      out.writeBoolean(member.content instanceof MongoSplit);
      ((Writable) member.content).write(out);
    }
  }

  @Override
  public void readFields(DataInput in) throws IOException {
    plan.readFields(in);
    members.clear();
    for (int left = in.readInt(); left > 0; left--) {
      int number = in.readInt();
      InputSplit content = in.readBoolean() ? new MongoSplit() : new VersionedSplit();
      ((Writable) content).readFields(in);
      members.add(new Member(number, content));
    }
  }

  @Override
  public String toString() {
    return members.stream().map(Member::content).toList().toString();
  }
}
