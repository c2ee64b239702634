package io.ferrodoop.suite.reports;

import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Seeded random documents, filters and projections, in the syntax of MongoDB's shell. */
final class Queries {
  static final List<String> MIXED =
      List.of(
          "null",
          "0",
          "1",
          "2",
          "NumberLong(1)",
          "1.0",
          "1.5",
          "-0.0",
          "{$numberDouble: 'NaN'}",
          "NumberDecimal('1.50')",
          "NumberDecimal('0.1')",
          "0.1",
          "NumberDecimal('NaN')",
          "NumberLong('9007199254740993')",
          "9007199254740992.0",
          "''",
          "'1'",
          "'ab'",
          "'Ab\\nb'",
          "'é'",
          "true",
          "false",
          "ISODate('2026-03-01T00:00:00Z')",
          "ISODate('1969-01-01T00:00:00Z')",
          "ObjectId('0123456789abcdef01234567')",
          "MinKey",
          "MaxKey",
          "BinData(0, 'AQ==')",
          "[]",
          "{}");
  private static final List<String> TYPES =
      List.of(
          "'number'",
          "'string'",
          "'array'",
          "'object'",
          "'null'",
          "'long'",
          "16",
          "['date', 'bool']",
          "'minKey'",
          "'decimal'",
          "'objectId'");
  private static final List<String> PATTERNS =
      List.of(
          "{$regex: '^a'}",
          "{$regex: '^b$', $options: 'im'}",
          "/B.b/is",
          "{$regex: '^.$'}",
          "/(?<!a)b|\\w1/");

  private final Random random;
  private final List<String> paths;
  private final List<String> operands;

  Queries(long seed, List<String> paths, List<String> operands) {
    this.random = new Random(seed);
    this.paths = paths;
    this.operands = operands;
  }

  String oneOf(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String some(int least, Supplier<String> each) {
    return Stream.generate(each).limit(least + random.nextInt(3)).collect(Collectors.joining(", "));
  }

  /** Some of the fields a, b and 0, with values nested this deep. */
  String fields(int depth) {
    return Stream.of("a", "b", "0")
        .filter(name -> random.nextInt(name.equals("0") ? 6 : 4) > (name.equals("0") ? 4 : 0))
        .map(name -> "'" + name + "': " + value(depth))
        .collect(Collectors.joining(", "));
  }

  String value(int depth) {
    return switch (depth == 0 ? 0 : random.nextInt(4)) {
      case 1 -> "[" + some(0, () -> value(depth - 1)) + "]";
      case 2 -> "{" + fields(depth - 1) + "}";
      default -> oneOf(operands);
    };
  }

  private String operator(int depth) {
    return switch (random.nextInt(depth == 0 ? 7 : 10)) {
      case 0, 1, 2 ->
          oneOf(List.of("$eq", "$ne", "$gt", "$gte", "$lt", "$lte"))
              + ": "
              + value(random.nextInt(5) / 4);
      case 3 ->
          oneOf(List.of("$in", "$nin"))
              + ": ["
              + some(0, () -> random.nextInt(9) == 0 ? "/^a/" : value(random.nextInt(5) / 4))
              + "]";
      case 4 -> "$exists: " + oneOf(List.of("true", "false", "0", "1"));
      case 5 -> "$type: " + oneOf(TYPES);
      case 6 -> "$size: " + random.nextInt(3);
      case 7 -> "$not: " + (random.nextInt(4) == 0 ? "/b/" : "{" + operator(depth - 1) + "}");
      case 8 -> "$elemMatch: {" + operator(depth - 1) + "}";
      default -> "$elemMatch: " + filter(depth - 1);
    };
  }

  String filter(int depth) {
    String path = "'" + oneOf(paths) + "': ";
    return "{"
        + switch (random.nextInt(depth == 0 ? 7 : 9)) {
          case 0 -> path + value(random.nextInt(2));
          case 1 -> path + oneOf(PATTERNS);
          case 7, 8 ->
              oneOf(List.of("$and", "$or", "$nor"))
                  + ": ["
                  + some(1, () -> filter(depth - 1))
                  + "]";
          default -> path + "{" + operator(depth) + "}";
        }
        + "}";
  }

  /** It keeps or leaves out one or two paths that do not overlap. */
  String projection() {
    int flag = random.nextInt(2);
    String first = oneOf(paths);
    String second = oneOf(paths);
    List<String> named =
        first.charAt(0) == second.charAt(0) ? List.of(first) : List.of(first, second);
    return named.stream()
        .map(path -> "'" + path + "': " + flag)
        .collect(Collectors.joining(", ", "{", oneOf(List.of("}", "}", ", _id: 0}", ", _id: 1}"))));
  }
}
